import { type Functions, isTrue, type Value } from "../values.ts";
import { pure } from "./signature.ts";

export const flowFunctions: Functions = {
  default: pure(["any"], (fallback: Value, given: Value) => (isTrue(given) ? given : fallback), "any"),
  empty: pure(["any"], (value: Value) => !isTrue(value)),
  coalesce: pure([], (...values: Value[]) => values.find(isTrue) ?? null, "any"),
  all: pure([], (...values: Value[]) => values.every(isTrue), "any"),
  any: pure([], (...values: Value[]) => values.some(isTrue), "any"),
  ternary: pure(["any", "any", "bool"], (yes: Value, no: Value, condition: boolean) =>
    condition ? yes : no,
  ),
  fail: pure(["string"], (message: string) => {
    throw new Error(message);
  }),
};
