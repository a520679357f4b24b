import { typeName } from "./format.ts";
import { compareText, GoMap, Pointer, Struct, unnamed, type Value } from "./values.ts";

function isNil(value: Value): boolean {
  if (value instanceof Pointer) return value.target === null;
  if (value instanceof GoMap || Array.isArray(value)) return value.isNil === true;
  return value === null || value === undefined;
}

function incompatible(a: Value, b: Value): Error {
  return new Error(`incompatible types for comparison: ${typeName(a)} and ${typeName(b)}`);
}

export function equals(first: Value, second: Value): boolean {
  const a = unnamed(first) ?? null;
  const b = unnamed(second) ?? null;
  if (a === null || b === null) return isNil(a) && isNil(b);
  if (typeof a !== typeof b) throw incompatible(first, second);
  if (typeof a !== "object") return a === b;
  if (a instanceof Struct && b instanceof Struct) return a.goType === b.goType && sameFields(a, b);
  if (a instanceof Pointer && b instanceof Pointer) {
    return a === b || (typeof a.target === "object" && a.target === b.target);
  }
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) throw incompatible(first, second);
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  throw new Error(`non-comparable type ${typeName(second)}`);
}

function sameFields(a: Struct, b: Struct): boolean {
  const others = b.fields();
  return a.text?.() === b.text?.() && a.fields().every(([, value], at) => equals(value, others[at]?.[1]));
}

export function isLess(first: Value, second: Value): boolean {
  const a = unnamed(first);
  const b = unnamed(second);
  if (typeof a === "string" && typeof b === "string") return compareText(a, b) < 0;
  if (typeof a === "bigint" && typeof b === "bigint") return a < b;
  if (typeof a === "number" && typeof b === "number") return a < b;
  if (typeof a !== typeof b) throw incompatible(first, second);
  throw new Error(`invalid type for comparison: ${typeName(first)}`);
}
