import { typeName } from "../format.ts";
import { plainNumber } from "../typed-number.ts";
import { type Functions, GoMap, Pointer, Struct, type Value } from "../values.ts";
import { isList, isNil, itemsOf, pure } from "./signature.ts";

function kindOf(value: Value): string {
  if (isNil(value)) return "invalid";
  if (typeof value === "bigint") return "int";
  if (typeof value !== "object") return typeName(value);
  if (value instanceof Struct) return value.underlying ? kindOf(value.underlying()) : "struct";
  if (value instanceof Pointer) return "ptr";
  return value instanceof GoMap ? "map" : "slice";
}

/** An integer does not know its width, so it answers to each. */
function isNamed(name: string, value: Value, nameOf: (value: Value) => string): boolean {
  return typeof value === "bigint" ? /^int(32|64)?$/.test(name) : name === nameOf(value);
}

const typeOf = (value: Value) => (typeof value === "bigint" ? "int64" : typeName(value));

function contents(value: Struct): Value[] {
  return value.underlying
    ? [value.underlying()]
    : [value.text?.(), ...value.fields().map(([, field]) => field)];
}

/** `seen` holds the pairs already met, so that cycles end and shared parts are compared once. */
export function deepEqual(first: Value, second: Value, seen?: Map<object, Set<object>>): boolean {
  const [a, b] = [plainNumber(first), plainNumber(second)];
  if (a === b || (isNil(a) && isNil(b))) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (typeName(a) !== typeName(b)) return false;
  const pairs = seen ?? new Map<object, Set<object>>();
  const partners = pairs.get(a) ?? new Set();
  if (partners.has(b)) return true;
  pairs.set(a, partners.add(b));
  const allEqual = (left: Value[], right: Value[]) =>
    left.length === right.length && left.every((item, at) => deepEqual(item, right[at], pairs));

  if (a instanceof GoMap && b instanceof GoMap) {
    if (a.size !== b.size || a.isNil !== b.isNil) return false;
    return [...a].every(([key, item]) => b.has(key) && deepEqual(item, b.get(key), pairs));
  }
  if (isList(a) && isList(b)) {
    const [left, right] = [itemsOf(a), itemsOf(b)];
    return !left.isNil === !right.isNil && allEqual(left, right);
  }
  if (a instanceof Pointer && b instanceof Pointer) return deepEqual(a.target, b.target, pairs);
  return a instanceof Struct && b instanceof Struct && allEqual(contents(a), contents(b));
}

export const reflectionFunctions: Functions = {
  typeOf: pure(["any"], typeOf),
  typeIs: pure(["string", "any"], (name: string, value: Value) => isNamed(name, value, typeOf)),
  typeIsLike: pure(
    ["string", "any"],
    (name: string, value: Value) => isNamed(name, value, typeOf) || `*${name}` === typeOf(value),
  ),
  kindOf: pure(["any"], kindOf),
  kindIs: pure(["string", "any"], (name: string, value: Value) => isNamed(name, value, kindOf)),
  deepEqual: pure(["any", "any"], deepEqual),
};
