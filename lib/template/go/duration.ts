import { method } from "./methods.ts";
import { type GoFunction, Struct, type Value } from "./values.ts";

export const second = 1_000_000_000n;
export const minute = 60n * second;
export const hour = 60n * minute;
const largest = 2n ** 63n - 1n;

/** A named integer type with a `String` method, such as a month. */
export class NamedInteger extends Struct {
  readonly goType: string;
  readonly #value: bigint;
  readonly #text: string;

  constructor(goType: string, value: bigint, text: string) {
    super();
    this.goType = goType;
    this.#value = value;
    this.#text = text;
  }

  override method(name: string): GoFunction | undefined {
    return name === "String" ? method(() => this.#text) : undefined;
  }
  json(): Value {
    return this.#value;
  }
  override text(): string {
    return this.#text;
  }
  override underlying(): bigint {
    return this.#value;
  }
}

/** A duration argument, for which a template may also write an integer. */
export function nanosecondsOf(value: Value): bigint {
  if (typeof value === "bigint") return value;
  if (typeof value === "number" && Number.isInteger(value)) return BigInt(value);
  if (value instanceof GoDuration) return value.nanoseconds;
  throw new Error("wrong type for value; expected time.Duration");
}

export function saturated(nanoseconds: bigint): GoDuration {
  if (nanoseconds > largest) return new GoDuration(largest);
  return new GoDuration(nanoseconds < ~largest ? ~largest : nanoseconds);
}

function inUnits(amount: bigint, unit: bigint): string {
  const fraction = String(unit + (amount % unit)).slice(1);
  return `${amount / unit}.${fraction}`.replace(/\.?0*$/, "");
}

function durationText(amount: bigint): string {
  if (amount < 0n) return `-${durationText(-amount)}`;
  if (amount === 0n) return "0s";
  if (amount < 1000n) return `${amount}ns`;
  if (amount < 1_000_000n) return `${inUnits(amount, 1000n)}µs`;
  if (amount < second) return `${inUnits(amount, 1_000_000n)}ms`;
  const hours = amount >= hour ? `${amount / hour}h` : "";
  const minutes = amount >= minute ? `${(amount % hour) / minute}m` : "";
  return `${hours}${minutes}${inUnits(amount % minute, second)}s`;
}

export class GoDuration extends NamedInteger {
  readonly nanoseconds: bigint;

  constructor(nanoseconds: bigint) {
    super("time.Duration", nanoseconds, durationText(nanoseconds));
    this.nanoseconds = nanoseconds;
  }

  override method(name: string): GoFunction | undefined {
    const amount = this.nanoseconds;
    const as = (unit: bigint) => method(() => Number(amount / unit) + Number(amount % unit) / Number(unit));
    const snap = (nearest: boolean) =>
      method((step: Value) => {
        const unit = nanosecondsOf(step);
        if (unit <= 0n) return this;
        const half = nearest ? (amount < 0n ? -unit : unit) / 2n : 0n;
        return saturated(((amount + half) / unit) * unit);
      }, "any");
    switch (name) {
      case "Hours":
        return as(hour);
      case "Minutes":
        return as(minute);
      case "Seconds":
        return as(second);
      case "Milliseconds":
        return method(() => amount / 1_000_000n);
      case "Microseconds":
        return method(() => amount / 1000n);
      case "Nanoseconds":
        return method(() => amount);
      case "Abs":
        return method(() => saturated(amount < 0n ? -amount : amount));
      case "Truncate":
        return snap(false);
      case "Round":
        return snap(true);
      default:
        return super.method(name);
    }
  }
}
