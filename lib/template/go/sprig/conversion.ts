import { textOfBytes } from "../../bytes.ts";
import { formatValue } from "../format.ts";
import { plainNumber } from "../typed-number.ts";
import { type Functions, Pointer, Struct, sliceOf, type Value } from "../values.ts";

const fits = (value: bigint): boolean => BigInt.asIntN(64, value) === value;
const smallest = -(2n ** 63n);

/** Go leaves a float out of range to the processor; this is what x86-64 gives. */
export function truncate(value: number): bigint {
  return Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : smallest;
}

function indirect(value: Value): Value {
  return plainNumber(value instanceof Pointer ? value.target : value);
}

/** An integer literal of Go's, which may end in `.0`. */
function parseInteger(text: string): bigint {
  const match =
    /^([-+]?)(0x(?:_?[\da-f])+|0b(?:_?[01])+|0o(?:_?[0-7])+|0(?:_?[0-7])*|[1-9](?:_?\d)*)(?:\.0+)?$/i.exec(
      text,
    );
  if (!match) return 0n;
  const size = BigInt((match[2] ?? "").replaceAll("_", "").replace(/^0(?=\d)/, "0o"));
  const value = match[1] === "-" ? -size : size;
  return fits(value) ? value : 0n;
}

function parseNumber(text: string): number {
  if (/^nan$/i.test(text)) return Number.NaN;
  const sign = text[0] === "-" ? -1 : 1;
  const body = text.replace(/^[-+]/, "").replace(/(?<=\d)_(?=\d)/g, "");
  if (/^inf(inity)?$/i.test(body)) return sign * Number.POSITIVE_INFINITY;
  const [, whole, fraction = "", power] = /^0x([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)$/i.exec(body) ?? [];
  let size = 0;
  if (power) size = Number(`0x${whole}${fraction}`) * 2 ** (Number(power) - 4 * fraction.length);
  else if (/^(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(body)) size = Number(body);
  else return 0;
  return Number.isFinite(size) ? sign * size : 0;
}

/** As in spf13/cast, whatever cannot be converted is 0. */
export function toInt64(given: Value): bigint {
  const value = indirect(given);
  if (typeof value === "bigint") return value;
  if (typeof value === "number") return truncate(value);
  if (typeof value === "string") return parseInteger(value);
  if (value instanceof Struct && /^time\.(Month|Weekday)$/.test(value.goType))
    return toInt64(value.underlying?.());
  return value === true ? 1n : 0n;
}

export function toFloat64(given: Value): number {
  const value = indirect(given);
  if (typeof value === "number") return value;
  return typeof value === "string" ? parseNumber(value) : Number(toInt64(value));
}

/** Sprig's `toString`. */
export function toText(value: Value): string {
  return value instanceof Uint8Array ? textOfBytes(value) : formatValue(value);
}

/** Sprig's `toStrings`, which drops nils. */
export function toTexts(value: Value): string[] {
  if (value instanceof Uint8Array) return Array.from(value, String);
  return (Array.isArray(value) ? value : [value])
    .filter((item) => item !== null && item !== undefined)
    .map(toText);
}

export function atoi(text: string): bigint {
  if (!/^[-+]?\d+$/.test(text)) return 0n;
  const value = BigInt(text);
  if (fits(value)) return value;
  return value < 0n ? smallest : ~smallest;
}

function fromOctal(text: string): bigint {
  return /^[-+]?[0-7]+$/.test(text) ? parseInteger(text.replace(/^[-+]?/, "$&0o")) : 0n;
}

export const conversionFunctions: Functions = {
  atoi: { parameters: ["string"], call: (_run, text: string) => atoi(text) },
  int: { parameters: ["any"], call: (_run, value: Value) => toInt64(value) },
  int64: { parameters: ["any"], call: (_run, value: Value) => toInt64(value) },
  float64: { parameters: ["any"], call: (_run, value: Value) => toFloat64(value) },
  toDecimal: { parameters: ["any"], call: (_run, value: Value) => fromOctal(formatValue(value)) },
  toString: { parameters: ["any"] as const, call: (_run: unknown, value: Value) => toText(value) },
  toStrings: { parameters: ["any"], call: (_run, value: Value) => sliceOf("[]string", toTexts(value)) },
};

/** Many of Sprig's functions drop the error that their `must` twin returns. */
export function orElse<Result>(attempt: () => Result, fallback: Result): Result {
  try {
    return attempt();
  } catch {
    return fallback;
  }
}
