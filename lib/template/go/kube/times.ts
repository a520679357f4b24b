import { method } from "../methods.ts";
import { GoTime } from "../time.ts";
import { type GoFunction, Pointer, type Value } from "../values.ts";

function epochOf(text: string): bigint {
  const fraction = /\.(\d+)/.exec(text)?.[1] ?? "";
  const milliseconds = Date.parse(text.replace(/\.\d+/, ""));
  if (Number.isNaN(milliseconds)) throw new Error(`${JSON.stringify(text)} is not an RFC 3339 time`);
  return BigInt(milliseconds) * 1_000_000n + BigInt(fraction.padEnd(9, "0").slice(0, 9));
}

/** `metav1.Time` or `metav1.MicroTime`: a struct that embeds a `time.Time` in the local zone. */
export class ApiTime extends GoTime {
  override readonly goType: string;

  constructor(goType: string, text: string | undefined) {
    super(text ? epochOf(text) : GoTime.zero.epochNanoseconds, text ? "Local" : "UTC");
    this.goType = goType;
  }

  override field(name: string): Value {
    return name === "Time" ? this.in(this.zone) : undefined;
  }

  override fields(): [string, Value][] {
    return [["Time", this.field("Time")]];
  }

  override method(name: string): GoFunction | undefined {
    if (name === "Rfc3339Copy") return method(() => new ApiTime(this.goType, this.json() ?? undefined));
    if (name !== "Before" && name !== "Equal") return super.method(name);
    // These two take a pointer, which may be nil.
    const call = (_: unknown, value: Value) => {
      const other = value instanceof Pointer ? value.target : value;
      if (other === null) return false;
      if (!(other instanceof GoTime)) throw new Error(`wrong type for value; expected *${this.goType}`);
      const difference = this.epochNanoseconds - other.epochNanoseconds;
      return name === "Before" ? difference < 0n : difference === 0n;
    };
    return { parameters: ["any"], call };
  }

  override json(): string | null {
    if (this.isZero) return null;
    const fraction = this.goType === "v1.MicroTime" ? ".000000" : "";
    return this.in("UTC").format(`2006-01-02T15:04:05${fraction}Z07:00`);
  }
}

/** Go's `IsZero` takes a nil pointer, and `.DeletionTimestamp.IsZero` relies on that. */
export function nilTime(goType: string): Pointer {
  const nilMethod = (name: string) => (name === "IsZero" ? method(() => true) : undefined);
  return Object.assign(new Pointer(goType, null), { nilMethod });
}
