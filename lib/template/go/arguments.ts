import { typeName } from "./format.ts";
import { plainNumber } from "./typed-number.ts";
import { GoMap, type Parameter, Pointer, sliceOf, type Value } from "./values.ts";

export const goTypes: Record<Parameter, string> = {
  any: "interface {}",
  string: "string",
  int: "int",
  float: "float64",
  bool: "bool",
  map: "map[string]interface {}",
  strings: "[]string",
  time: "time.Time",
};

/** The value as a parameter of this type receives it. Go converts nothing, but follows one pointer. */
export function toArgument(value: Value, parameter: Parameter): Value {
  if (parameter === "any") return value ?? null;
  if (parameter === "string" && typeof value === "string") return value;
  const expected = goTypes[parameter];
  if (value === undefined) {
    if (parameter === "map") return Object.assign(new GoMap(), { isNil: true });
    if (parameter === "strings") return sliceOf(expected, [], true);
    throw new Error(`invalid value; expected ${expected}`);
  }
  if (value instanceof Pointer && value.target === null) {
    throw new Error(`dereference of nil pointer of type ${value.goType}`);
  }
  const target = plainNumber(value instanceof Pointer ? value.target : value);
  if (parameter === "int" ? typeof target === "bigint" : typeName(target) === expected) return target;
  throw new Error(`wrong type for value; expected ${expected}; got ${typeName(value)}`);
}
