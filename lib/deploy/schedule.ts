import { ConfigError } from "../util/errors.ts";
import type { Settings } from "./settings.ts";

/** Past the period, for a write that is under way as lingering ends and for the report. */
const marginSeconds = 5;
/** The longest period in whole minutes that fits Lambda's 900 seconds with the margin. */
const longestMinutes = 14;

/** The minutes between ticks, where they are evenly spaced and a function can stay for that long. */
function coveredMinutes(schedule: string): number | undefined {
  const rate = /^rate\((\d+) minutes?\)$/.exec(schedule);
  const cron = /^cron\((?:\*|(\*|\d+)\/(\d+)) \* (?:\* \* \?|\? \* \*) \*\)$/.exec(schedule);
  if (!rate && !cron) return undefined;
  const minutes = Number(rate?.[1] ?? cron?.[2] ?? 1);
  // A cron's step starts again each hour.
  const uneven = cron && (60 % minutes !== 0 || Number(cron[1]) >= minutes);
  return uneven || minutes > longestMinutes ? undefined : minutes;
}

/** In seconds: the schedule's period, and the timeout that lingering for that long needs. */
export function lingerTimes({ schedule }: Settings): { period: number; timeout: number } | undefined {
  const minutes = schedule && coveredMinutes(schedule);
  return minutes ? { period: minutes * 60, timeout: minutes * 60 + marginSeconds } : undefined;
}

/** Refuses settings with which a lingering function would leave part of the time unwatched. */
export function checkLinger(settings: Settings): void {
  const { schedule, timeout } = settings;
  if (!schedule) return;
  const linger = lingerTimes(settings);
  if (!linger) {
    throw new ConfigError(
      `serverless.yml: custom.kubecast.schedule: linger cannot cover ${schedule}, as it needs evenly spaced ticks at most ${longestMinutes} minutes apart; use one such as rate(1 minute), or remove linger from the config`,
    );
  }
  if (timeout !== undefined && timeout < linger.timeout) {
    throw new ConfigError(
      `serverless.yml: custom.kubecast.timeout: linger needs ${linger.timeout} seconds to cover ${schedule}, not ${timeout}; remove timeout to have it derived`,
    );
  }
}

const unitSeconds: Record<string, number> = { minute: 60, hour: 3600, day: 86_400 };

/** The values that a cron field of minutes or hours selects, in order. */
function selected(field: string, size: number): number[] {
  const values = field.split(",").flatMap((part) => {
    const [, from, to, step] = /^(?:\*|(\d+)(?:-(\d+))?)(?:\/(\d+))?$/.exec(part) ?? [part, "NaN"];
    const start = Number(from ?? 0);
    const end = to === undefined ? (from === undefined || step ? size - 1 : start) : Number(to);
    // A range such as 22-2 wraps around.
    const length = ((end - start + size) % size) + 1;
    return Array.from({ length }, (_, offset) => offset)
      .filter((offset) => offset % Number(step ?? 1) === 0)
      .map((offset) => (start + offset) % size);
  });
  return values.sort((a, b) => a - b);
}

/** The longest time between two ticks, in seconds. Undefined for a cron that skips days. */
export function tickGap(schedule: string | false | undefined): number | undefined {
  if (!schedule) return undefined;
  const [, count, unit = ""] = /^rate\((\d+) (minute|hour|day)s?\)$/.exec(schedule) ?? [];
  if (count) return Number(count) * (unitSeconds[unit] ?? 0);
  const [, minutes, hours] = /^cron\((\S+) (\S+) [*?] \* [*?] \*\)$/.exec(schedule) ?? [];
  if (!minutes || !hours) return undefined;
  const ticks = selected(hours, 24).flatMap((hour) =>
    selected(minutes, 60).map((minute) => hour * 60 + minute),
  );
  const [first] = ticks;
  if (first === undefined) return undefined;
  return 60 * Math.max(...ticks.map((tick, index) => (ticks[index + 1] ?? first + 24 * 60) - tick));
}
