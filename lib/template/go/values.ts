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
