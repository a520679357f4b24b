import { typeName } from "../format.ts";
import type { Functions, GoFunction, Parameter, Slice, Value } from "../values.ts";

/** A function of its arguments alone. */
export function pure(
  parameters: readonly Parameter[],
  compute: (...args: never[]) => Value,
  rest?: Parameter,
): GoFunction {
  return { parameters, rest, call: (_run, ...args) => compute(...args) };
}

/** Adds `mustName` for each `name`. One returns an error where the other panics, which a template cannot tell apart. */
export function withMust(functions: Functions): Functions {
  const variants = Object.entries(functions).map(([name, each]) => [
    `must${name.charAt(0).toUpperCase()}${name.slice(1)}`,
    each,
  ]);
  return { ...functions, ...Object.fromEntries(variants) };
}

export function isNil(value: Value): value is null | undefined {
  return value === null || value === undefined;
}

export const ofText = (compute: (text: string) => Value): GoFunction => pure(["string"], compute);

export function isList(value: Value): value is Slice | Uint8Array {
  return Array.isArray(value) || value instanceof Uint8Array;
}

export function itemsOf(list: Value): Slice {
  if (!isList(list)) throw new Error(`expected a list, got ${typeName(list)}`);
  return Array.isArray(list) ? list : Array.from(list, BigInt);
}
