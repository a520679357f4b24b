import { parseGoDuration } from "../../../config/schema/duration.ts";
import type { Run } from "../../run.ts";
import { GoDuration, hour, minute, saturated, second } from "../duration.ts";
import { quote } from "../format-scalar.ts";
import { GoTime } from "../time.ts";
import { parseTime } from "../time-parse.ts";
import { floorDivide, isZone } from "../time-zone.ts";
import { type Functions, type GoFunction, Pointer, type Value } from "../values.ts";
import { atoi, orElse } from "./conversion.ts";

const day = 24n * hour;
const roundUnits = Object.entries({ y: 365n * day, mo: 30n * day, d: day, h: hour, m: minute, s: second });

function now(run: Run): GoTime {
  run.volatile = true;
  return GoTime.fromDate(new Date(), "Local");
}

/** A Kubernetes time is not one, though its `.Time` is. */
function isTime(value: Value): value is GoTime {
  return value instanceof GoTime && value.goType === "time.Time";
}

/** Sprig takes anything but a time or an integer for the present. */
function timeOf(run: Run, given: Value): GoTime {
  const value = given instanceof Pointer && isTime(given.target) ? given.target : given;
  if (isTime(value)) return value;
  return typeof value === "bigint" ? new GoTime(value * second) : now(run);
}

function since(run: Run, value: Value): bigint {
  const { epochNanoseconds } = timeOf(run, value);
  return now(run).epochNanoseconds - epochNanoseconds;
}

function format(run: Run, layout: string, value: Value, zone = "Local"): string {
  return timeOf(run, value)
    .in(isZone(zone) ? zone : "UTC")
    .format(layout);
}

function duration(value: Value): string {
  const seconds = typeof value === "string" ? atoi(value) : value;
  return new GoDuration(typeof seconds === "bigint" ? BigInt.asIntN(64, seconds * second) : 0n).text();
}

function durationRound(run: Run, value: Value): string {
  let amount = 0n;
  if (typeof value === "string") amount = parseGoDuration(value) ?? 0n;
  else if (typeof value === "bigint") amount = value;
  else if (isTime(value)) amount = saturated(since(run, value)).nanoseconds;
  const size = amount < 0n ? -amount : amount;
  const [name, unit] = roundUnits.find(([, each]) => size > each) ?? [];
  return unit ? `${size / unit}${name}` : "0s";
}

const dateInZone: GoFunction = { parameters: ["string", "any", "string"], call: format };

const dateModify: GoFunction = {
  parameters: ["string", "time"],
  call: (_run, change: string, time: GoTime) => time.add(parseGoDuration(change) ?? 0n),
};

const mustDateModify: GoFunction = {
  parameters: ["string", "time"],
  call: (_run, change: string, time: GoTime) => {
    const amount = parseGoDuration(change);
    if (amount !== undefined) return time.add(amount);
    throw new Error(`time: invalid duration ${quote(change)}; write one such as "1h30m"`);
  },
};

export const dateFunctions: Functions = {
  now: { parameters: [], call: now },
  date: { parameters: ["string", "any"], call: format },
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: { parameters: ["any"], call: (run, value: Value) => format(run, "2006-01-02", value) },
  htmlDateInZone: {
    parameters: ["any", "string"],
    call: (run, value: Value, zone: string) => format(run, "2006-01-02", value, zone),
  },
  dateModify,
  date_modify: dateModify,
  mustDateModify,
  must_date_modify: mustDateModify,
  ago: {
    parameters: ["any"],
    call: (run, value: Value) =>
      saturated(floorDivide(since(run, value) + second / 2n, second) * second).text(),
  },
  duration: { parameters: ["any"], call: (_run, value: Value) => duration(value) },
  durationRound: { parameters: ["any"], call: durationRound },
  toDate: {
    parameters: ["string", "string"],
    call: (_run, layout: string, text: string) => orElse(() => parseTime(layout, text, "Local"), GoTime.zero),
  },
  mustToDate: {
    parameters: ["string", "string"],
    call: (_run, layout: string, text: string) => parseTime(layout, text, "Local"),
  },
  unixEpoch: {
    parameters: ["time"],
    call: (_run, time: GoTime) => String(floorDivide(time.epochNanoseconds, second)),
  },
};
