import { integerOf, losesDigits, Numeral } from "../../util/numeral.ts";
import { listOf, numberOf } from "../values.ts";
import { type Helper, type Helpers, many, pure } from "./helper.ts";

function exactly(integer: bigint): number | Numeral {
  const text = String(integer);
  return losesDigits(text) ? new Numeral(text) : Number(integer);
}

/** Whole numbers stay exact however large they are, unless `whole` has no answer. */
function operation(
  float: (a: number, b: number) => number,
  whole: (a: bigint, b: bigint) => bigint | undefined,
) {
  return (a: unknown, b: unknown): number | Numeral => {
    const result = float(numberOf(a), numberOf(b));
    if (!Number.isFinite(result)) throw new Error("the result is not a number; is the divisor 0?");
    const [x, y] = [integerOf(a), integerOf(b)];
    const exact = x === undefined || y === undefined ? undefined : whole(x, y);
    return exact === undefined ? result : exactly(exact);
  };
}

const add = operation(
  (a, b) => a + b,
  (a, b) => a + b,
);

function folding(most: number, combine: (a: unknown, b: unknown) => unknown): Helper {
  return pure(2, most, (...args) => args.reduce((a, b) => combine(a, b)));
}

function rounding(round: (value: number) => number): Helper {
  return pure(1, 1, (value) => {
    const rounded = round(numberOf(value));
    const integer = integerOf(value);
    return integer === undefined ? rounded : exactly(integer);
  });
}

/** Negative if `a` is the smaller. */
export function difference(a: unknown, b: unknown): number {
  const rough = numberOf(a) - numberOf(b);
  if (rough !== 0) return rough;
  const [x, y] = [integerOf(a), integerOf(b)];
  return x === undefined || y === undefined ? 0 : Number(x - y);
}

const toNumber = (value: unknown) => add(value, 0);

export const arithmeticHelpers: Helpers = {
  add: folding(many, add),
  sub: folding(
    2,
    operation(
      (a, b) => a - b,
      (a, b) => a - b,
    ),
  ),
  mul: folding(
    many,
    operation(
      (a, b) => a * b,
      (a, b) => a * b,
    ),
  ),
  div: folding(
    2,
    operation(
      (a, b) => a / b,
      (a, b) => (a % b === 0n ? a / b : undefined),
    ),
  ),
  mod: folding(
    2,
    operation(
      (a, b) => a % b,
      (a, b) => a % b,
    ),
  ),
  min: folding(many, (a, b) => toNumber(difference(a, b) <= 0 ? a : b)),
  max: folding(many, (a, b) => toNumber(difference(a, b) >= 0 ? a : b)),
  sum: pure(1, 1, (list) => listOf(list).reduce((total, item) => add(total, item), 0)),
  floor: rounding(Math.floor),
  ceil: rounding(Math.ceil),
  round: rounding(Math.round),
  toNumber: pure(1, 1, toNumber),
};
