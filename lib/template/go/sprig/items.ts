import { typeName } from "../format.ts";
import type { Slice, Value } from "../values.ts";

export function isList(value: Value): value is Slice | Uint8Array {
  return Array.isArray(value) || value instanceof Uint8Array;
}

export function itemsOf(list: Value): Slice {
  if (!isList(list)) throw new Error(`expected a list, got ${typeName(list)}`);
  return Array.isArray(list) ? list : Array.from(list, BigInt);
}
