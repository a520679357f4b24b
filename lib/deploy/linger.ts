import { ConfigError } from "../util/errors.ts";
import type { Settings } from "./settings.ts";

/** Past the period, for a write that is under way as the stay ends and for the report. */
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

/** In seconds: the schedule's period, and the timeout that a stay of that length needs. */
export function stayFor({ schedule }: Settings): { period: number; timeout: number } | undefined {
  const minutes = schedule && coveredMinutes(schedule);
  return minutes ? { period: minutes * 60, timeout: minutes * 60 + marginSeconds } : undefined;
}

/** Refuses settings with which a lingering function would leave part of the time unwatched. */
export function checkLinger(settings: Settings): void {
  const { schedule, timeout } = settings;
  if (!schedule) return;
  const stay = stayFor(settings);
  if (!stay) {
    throw new ConfigError(
      `serverless.yml: custom.kubecast.schedule: linger cannot cover ${schedule}, as it needs evenly spaced ticks at most ${longestMinutes} minutes apart; use one such as rate(1 minute), or remove linger from the config`,
    );
  }
  if (timeout !== undefined && timeout < stay.timeout) {
    throw new ConfigError(
      `serverless.yml: custom.kubecast.timeout: linger needs ${stay.timeout} seconds to cover ${schedule}, not ${timeout}; remove timeout to have it derived`,
    );
  }
}
