import { GoDuration, hour, NamedInteger, nanosecondsOf, saturated, second } from "./duration.ts";
import { type Method, type Methods, methodOf } from "./methods.ts";
import { formatLayout, months, weekdays } from "./time-layout.ts";
import { type Civil, civilOf, epochOf, floorDivide, type Zone } from "./time-zone.ts";
import { type GoFunction, Pointer, Struct, type Value } from "./values.ts";

export { GoDuration };

/** The start of year 1. */
const zeroEpoch = -719_162n * 24n * hour;

/** What `Location` gives and `In` takes. */
class Location extends NamedInteger {
  readonly zone: Zone;

  constructor(zone: Zone) {
    super("*time.Location", 1n, typeof zone === "string" ? zone : zone.name);
    this.zone = zone;
  }
}

export class GoTime extends Struct {
  static readonly zero = new GoTime(zeroEpoch);
  readonly goType: string = "time.Time";
  readonly epochNanoseconds: bigint;
  readonly zone: Zone;

  constructor(epochNanoseconds: bigint, zone: Zone = "UTC") {
    super();
    this.epochNanoseconds = epochNanoseconds;
    this.zone = zone;
  }

  static fromDate(date: Date, zone: Zone = "UTC"): GoTime {
    return new GoTime(BigInt(date.getTime()) * 1_000_000n, zone);
  }

  get isZero(): boolean {
    return this.epochNanoseconds === zeroEpoch;
  }
  get civil(): Civil {
    return civilOf(this.epochNanoseconds, this.zone);
  }
  format(layout: string): string {
    return formatLayout(layout, this.civil);
  }
  add(nanoseconds: bigint): GoTime {
    return new GoTime(this.epochNanoseconds + nanoseconds, this.zone);
  }
  in(zone: Zone): GoTime {
    return new GoTime(this.epochNanoseconds, zone);
  }
  override fields(): [string, Value][] {
    const sinceZero = this.epochNanoseconds - zeroEpoch;
    return [
      ["wall", sinceZero % second],
      ["ext", sinceZero / second],
      ["loc", new Pointer("*time.Location", this.zone === "UTC" ? null : true)],
    ];
  }
  override method(name: string): GoFunction | undefined {
    return methodOf<GoTime>(methods, this, name);
  }
  json(): Value {
    return this.format("2006-01-02T15:04:05.999999999Z07:00");
  }
  override text(): string {
    return this.format("2006-01-02 15:04:05.999999999 -0700 MST");
  }
}

const part = (name: Exclude<keyof Civil, "name">): Method<GoTime> => [(time) => BigInt(time.civil[name])];

const unix = (unit: bigint): Method<GoTime> => [
  (time) => BigInt.asIntN(64, floorDivide(time.epochNanoseconds, unit)),
];

const against = (decide: (difference: bigint) => Value): Method<GoTime> => [
  (time, other: GoTime) => decide(time.epochNanoseconds - other.epochNanoseconds),
  "time",
];

/** Go counts the steps from the zero time. */
const snap = (nearest: boolean): Method<GoTime> => [
  (time, step: Value) => {
    const unit = nanosecondsOf(step);
    if (unit <= 0n) return time;
    const steps = floorDivide(time.epochNanoseconds - zeroEpoch + (nearest ? unit / 2n : 0n), unit);
    return new GoTime(zeroEpoch + steps * unit, time.zone);
  },
  "any",
];

function addDate({ civil, zone }: GoTime, years: bigint, monthCount: bigint, days: bigint): GoTime {
  const year = civil.year + Number(years);
  const month = civil.month + Number(monthCount);
  return new GoTime(epochOf({ ...civil, year, month, day: civil.day + Number(days) }, zone), zone);
}

function inLocation(time: GoTime, location: Value): GoTime {
  if (location instanceof Location) return time.in(location.zone);
  throw new Error("wrong type for value; expected *time.Location");
}

const methods: Methods<GoTime> = {
  Format: [(time, layout: string) => time.format(layout), "string"],
  String: [(time) => time.text()],
  IsZero: [(time) => time.isZero],
  Unix: unix(second),
  UnixMilli: unix(1_000_000n),
  UnixMicro: unix(1000n),
  UnixNano: unix(1n),
  UTC: [(time) => time.in("UTC")],
  Local: [(time) => time.in("Local")],
  Location: [(time) => new Location(time.zone)],
  In: [inLocation, "any"],
  Add: [(time, duration: Value) => time.add(nanosecondsOf(duration)), "any"],
  AddDate: [addDate, "int", "int", "int"],
  Sub: against(saturated),
  Before: against((difference) => difference < 0n),
  After: against((difference) => difference > 0n),
  Equal: against((difference) => difference === 0n),
  Compare: against((difference) => BigInt(Math.sign(Number(difference)))),
  Truncate: snap(false),
  Round: snap(true),
  Year: part("year"),
  YearDay: part("yearDay"),
  Day: part("day"),
  Hour: part("hour"),
  Minute: part("minute"),
  Second: part("second"),
  Nanosecond: part("nanosecond"),
  Month: [({ civil: { month } }) => new NamedInteger("time.Month", BigInt(month), months[month - 1] ?? "")],
  Weekday: [
    ({ civil: { weekday } }) => new NamedInteger("time.Weekday", BigInt(weekday), weekdays[weekday] ?? ""),
  ],
};
