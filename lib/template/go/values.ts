import { maxDepth } from "../../util/limits.ts";
import type { ApiType } from "../api-types.ts";
import type { Run } from "../run.ts";
import type { Traced, Traits } from "../traced.ts";

/**
 * A Go value. `undefined` is an absent one, which prints `<no value>`, and `null` is nil. Every integer is
 * a `bigint` and every float a `number`. Nothing here is ever indexed by a template's text as a JavaScript
 * property, so no template reaches a prototype.
 */
export type Value =
  undefined | null | boolean | string | bigint | number | Uint8Array | Slice | GoMap | Pointer | Struct;

/** What an expression gives. */
export type Result = Value | Traced<Value>;

/** A plain array is a `[]interface {}`. */
export interface Slice extends Array<Value> {
  goType?: string;
  isNil?: boolean;
}

export function sliceOf(goType: string, items: Value[], isNil = false): Slice {
  return Object.assign(items, { goType, isNil });
}

/** A map with string keys. Whatever shows its entries sorts them first, as Go does. */
export class GoMap extends Map<string, Value> {
  goType = "map[string]interface {}";
  /** What `index` gives for an absent key. */
  zero: Value = null;
  isNil = false;
  /** Of a part of an API object that has no Go type here. */
  declare apiType?: ApiType;
  /** The API object that it stands for. */
  declare origin?: object;
}

export class Pointer {
  /** With its star. */
  readonly goType: string;
  readonly target: Value;

  /** The methods that Go lets a nil pointer of this type answer, such as a time's `IsZero`. */
  nilMethod?: (name: string) => GoFunction | undefined;

  /** A `target` of null makes a nil pointer. */
  constructor(goType: string, target: Value) {
    this.goType = goType;
    this.target = target;
  }
}

/** A struct, or a named type with methods, such as a time, a duration or a quantity. */
export abstract class Struct {
  abstract readonly goType: string;
  /** The API object or pool's node that it stands for. */
  declare origin?: object;
  /** Promoted fields too. Undefined where there is no such field. */
  field(_name: string): Value {
    return undefined;
  }
  /** Its own fields in Go's order, for formatting. */
  fields(): [name: string, value: Value][] {
    return [];
  }
  method(_name: string): GoFunction | undefined {
    return undefined;
  }
  /** What `encoding/json` writes for it, as a value without structs. */
  abstract json(): Value;
  /** What its `String` method gives, if `%v` would use one. */
  text?(): string;
  /** For a named type such as a duration: the number, string or map behind it. */
  underlying?(): Value;
  /** Of one that may hold any text from a cluster: a copy with each text changed. */
  mapText?(change: (text: string) => string): Struct;
  /** The names that `field` answers to, where `fields` does not show them all. */
  names?(): string[];
  /** The JSON of a field that the server sent and the Go type lacks. */
  newerField?(name: string): unknown;
}

/** The evaluator checks and converts arguments, so that `call` gets what its parameters say. */
export type Parameter = "any" | "string" | "int" | "float" | "bool" | "map" | "strings" | "time";

export interface GoFunction extends Traits {
  parameters: readonly Parameter[];
  /** The type of any further arguments. */
  rest?: Parameter;
  /** Throws an `Error` where Go returns one or panics. */
  call(run: Run, ...args: never[]): Result;
}

export type Functions = Record<string, GoFunction>;

/** Follows pointers, and stops at a nil one. */
export function indirect(value: Value): Value {
  return value instanceof Pointer && value.target !== null ? indirect(value.target) : value;
}

/** The number, string or map behind a named type; any other value as it is. */
export function unnamed(value: Value): Value {
  return value instanceof Struct && value.underlying ? value.underlying() : value;
}

/** As `if` decides: zero and empty values are false, and a struct is always true. */
export function isTrue(value: Value): boolean {
  if (typeof value === "number") return value !== 0;
  if (typeof value !== "object" || value === null) return Boolean(value);
  if (value instanceof Struct) return value.underlying ? isTrue(value.underlying()) : true;
  if (value instanceof Pointer) return value.target !== null;
  return (value instanceof GoMap ? value.size : value.length) > 0;
}

/** Sprig's `set` can put a map inside itself, which overflows Go's stack. */
export function checkDepth(depth: number): void {
  if (depth > maxDepth) throw new Error(`a value contains itself, or is nested over ${maxDepth} levels deep`);
}

/** The order of UTF-8 bytes, in which surrogate pairs come after every other code unit. */
export function compareText(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left.charCodeAt(at) === right.charCodeAt(at)) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

export function sortedEntries(map: GoMap): [string, Value][] {
  return [...map].sort(([left], [right]) => compareText(left, right));
}
