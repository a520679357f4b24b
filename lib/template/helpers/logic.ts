import { isDeepStrictEqual } from "node:util";
import { compareText } from "../../util/collections.ts";
import { Numeral } from "../../util/numeral.ts";
import { asNumber, isAbsent, isMap, isScalar, isTruthy, textOf } from "../values.ts";
import { difference } from "./arithmetic.ts";
import { type Helper, type Helpers, many, pure } from "./helper.ts";

/** A label's "80" and "true" equal a template's 80 and true. */
export function equal(a: unknown, b: unknown): boolean {
  if (isAbsent(a) || isAbsent(b)) return isAbsent(a) && isAbsent(b);
  if (!isScalar(a) || !isScalar(b)) return isDeepStrictEqual(a, b);
  const areNumbers =
    [a, b].some((each) => each instanceof Numeral) && [a, b].every((each) => asNumber(each) !== undefined);
  return areNumbers ? difference(a, b) === 0 : textOf(a) === textOf(b);
}

/** Numbers by size, then text bytewise. */
export function compare(a: unknown, b: unknown): number {
  const [x, y] = [asNumber(a), asNumber(b)];
  if (x !== undefined && y !== undefined) return difference(a, b);
  if (x !== undefined || y !== undefined) return x === undefined ? 1 : -1;
  return compareText(textOf(a), textOf(b));
}

function ordering(holds: (order: number) => boolean): Helper {
  return pure(2, 2, (a, b) => {
    if (isAbsent(a) || isAbsent(b)) return false;
    const numeric = [a, b].some((each) => typeof each === "number" || each instanceof Numeral);
    return holds(numeric ? difference(a, b) : compare(a, b));
  });
}

/** Unlike in `#if`, 0 and false are values. */
function isEmpty(value: unknown): boolean {
  if (isMap(value)) return Object.keys(value).length === 0;
  return isAbsent(value) || value === "" || (Array.isArray(value) && value.length === 0);
}

function required(value: unknown, message: unknown = "a value is missing"): unknown {
  if (isEmpty(value)) throw new Error(textOf(message));
  return value;
}

export const logicHelpers: Helpers = {
  eq: pure(2, 2, equal),
  ne: pure(2, 2, (a, b) => !equal(a, b)),
  lt: ordering((order) => order < 0),
  lte: ordering((order) => order <= 0),
  gt: ordering((order) => order > 0),
  gte: ordering((order) => order >= 0),
  and: { ...pure(2, many, (...args) => args.every(isTruthy)), tests: many },
  or: { ...pure(2, many, (...args) => args.some(isTruthy)), tests: many },
  not: { ...pure(1, 1, (value) => !isTruthy(value)), tests: 1 },
  ternary: { ...pure(3, 3, (test, yes, no) => (isTruthy(test) ? yes : no)), tests: 1, fallbacks: [1, 2] },
  isEmpty: { ...pure(1, 1, isEmpty), tests: 1 },
  default: {
    ...pure(2, 2, (value, fallback) => (isEmpty(value) ? fallback : value)),
    tests: 1,
    fallbacks: [1],
  },
  required: { ...pure(1, 2, required), tests: 1, fallbacks: [] },
  fail: pure(1, 1, (message) => required(undefined, message)),
};
