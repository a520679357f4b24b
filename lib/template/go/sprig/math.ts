import { randomBytes } from "node:crypto";
import Big from "big.js";
import { limits } from "../../limits.ts";
import type { Run } from "../../run.ts";
import { formatValue } from "../format.ts";
import { type Functions, type GoFunction, sliceOf, type Value } from "../values.ts";
import { toFloat64, toInt64 } from "./conversion.ts";

const variadic = { parameters: ["any"], rest: "any" } as const;
const unary = { parameters: ["any"] } as const;
const binary = { parameters: ["any", "any"] } as const;

function integers(combine: (left: bigint, right: bigint) => bigint, ...first: Value[]): GoFunction["call"] {
  return (_run, ...values: Value[]) =>
    [...first, ...values].map(toInt64).reduce((left, right) => BigInt.asIntN(64, combine(left, right)));
}

/** Sprig's float arithmetic is decimal, so 0.1 and 0.2 add up to 0.3. Its quotients have 16 places. */
const Decimal = Big();
Decimal.DP = 16;

function decimalOf(value: number): Big {
  if (!Number.isFinite(value)) throw new Error(`cannot make a decimal from ${formatValue(value)}`);
  return new Decimal(value);
}

function decimals(operation: "plus" | "minus" | "times" | "div", ...first: Value[]): GoFunction["call"] {
  return (_run, ...values: Value[]) => {
    const result = [...first, ...values]
      .map(toFloat64)
      .map(decimalOf)
      .reduce((left, right) => {
        if (operation === "div" && right.eq(0)) throw new Error("decimal division by 0");
        return left[operation](right);
      });
    // Go's decimals have no negative zero.
    return result.eq(0) ? 0 : result.toNumber();
  };
}

function floats(compute: (...values: number[]) => number): GoFunction["call"] {
  return (_run, ...values: Value[]) => compute(...values.map(toFloat64));
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new Error("integer divide by zero");
  return value;
}

function round(_run: Run, value: Value, places: bigint, threshold = 0.5): number {
  const scale = places < 0n ? 1 / Number(`1e${-places}`) : Number(`1e${places}`);
  const shifted = scale * toFloat64(value);
  return (shifted % 1 >= threshold ? Math.ceil(shifted) : Math.floor(shifted)) / scale;
}

function untilStep(start: bigint, stop: bigint, step: bigint): bigint[] {
  if ((stop - start) * step <= 0n) return [];
  const length = Number((stop - start - (step > 0n ? 1n : -1n)) / step) + 1;
  if (length > limits.rangeSize) {
    throw new Error(`a range of ${length} numbers is over the limit of ${limits.rangeSize}; ask for fewer`);
  }
  return Array.from({ length }, (_, at) => start + BigInt(at) * step);
}

/** END, START END, or START STEP END, as the shell's `seq` takes them. */
function seq(_run: Run, ...bounds: bigint[]): string {
  const end = bounds.at(-1);
  if (end === undefined || bounds.length > 3) return "";
  const [start = 1n, step] = bounds.slice(0, -1);
  const direction = end < start ? -1n : 1n;
  return untilStep(start, end + direction, step ?? direction).join(" ");
}

function randInt(run: Run, least: bigint, bound: bigint): bigint {
  if (bound <= least) throw new Error("the upper bound must be above the lower one");
  run.volatile = true;
  return least + (BigInt(`0x${randomBytes(16).toString("hex")}`) % (bound - least));
}

const sum = (left: bigint, right: bigint): bigint => left + right;
const max: GoFunction = { ...variadic, call: integers((left, right) => (right - left > 0n ? right : left)) };

export const mathFunctions: Functions = {
  add: { parameters: [], rest: "any", call: integers(sum, 0n) },
  add1: { ...unary, call: integers(sum, 1n) },
  sub: { ...binary, call: integers((left, right) => left - right) },
  mul: { ...variadic, call: integers((left, right) => left * right) },
  div: { ...binary, call: integers((left, right) => left / divisor(right)) },
  mod: { ...binary, call: integers((left, right) => left % divisor(right)) },
  max,
  biggest: max,
  min: { ...variadic, call: integers((left, right) => (right - left < 0n ? right : left)) },
  addf: { parameters: [], rest: "any", call: decimals("plus", 0) },
  add1f: { ...unary, call: decimals("plus", 1) },
  subf: { ...variadic, call: decimals("minus") },
  mulf: { ...variadic, call: decimals("times") },
  divf: { ...variadic, call: decimals("div") },
  maxf: { ...variadic, call: floats(Math.max) },
  minf: { ...variadic, call: floats(Math.min) },
  ceil: { ...unary, call: floats(Math.ceil) },
  floor: { ...unary, call: floats(Math.floor) },
  round: { parameters: ["any", "int"], rest: "float", call: round },
  until: {
    parameters: ["int"],
    call: (_run, count: bigint) => sliceOf("[]int", untilStep(0n, count, count < 0n ? -1n : 1n)),
  },
  untilStep: {
    parameters: ["int", "int", "int"],
    call: (_run, start: bigint, stop: bigint, step: bigint) => sliceOf("[]int", untilStep(start, stop, step)),
  },
  seq: { parameters: [], rest: "int", call: seq },
  randInt: { parameters: ["int", "int"], call: randInt },
};
