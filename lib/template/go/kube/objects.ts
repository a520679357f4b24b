import { integerOf } from "../../../util/numeral.ts";
import { mapData } from "../../values.ts";
import { method } from "../methods.ts";
import { type GoFunction, GoMap, Pointer, Struct, sliceOf, type Value } from "../values.ts";
import { FieldsV1 } from "./fields-v1.ts";
import { BareIntOrString, IntOrString } from "./int-or-string.ts";
import { Quantity, ResourceList } from "./quantity.ts";
import { ApiTime, nilTime } from "./times.ts";
import type { Field, GoType, StructType } from "./types.ts";

type Json = Record<string, unknown>;

const nothing: Json = {};
/** A list or map above this size is wrapped once, so that reading it in a loop is not quadratic. */
const rewrapLimit = 16;

function leaf(base: string, data: unknown): Value {
  switch (base) {
    case "string":
      return String(data ?? "");
    case "bool":
      return data === true;
    case "int32":
    case "int64":
      return integerOf(data) ?? BigInt((data ?? 0) as number);
    case "[]uint8":
      return Buffer.from(String(data ?? ""), "base64");
    case "resource.Quantity":
      return new Quantity(String(data ?? 0));
    case "intstr.IntOrString":
      return new IntOrString(typeof data === "string" ? data : BigInt((data ?? 0) as number));
    case "v1.Time":
    case "v1.MicroTime":
      return new ApiTime(base, data as string | undefined);
    case "v1.FieldsV1":
      return new FieldsV1(data);
    default:
      throw new Error(`the Go type ${base} is unknown`);
  }
}

function mapOf(name: string, element: GoType, data: Json | undefined): Value {
  const map = new GoMap();
  map.goType = name;
  map.zero = wrap(element, undefined);
  map.isNil = data === undefined;
  if (data) for (const key of Object.keys(data)) map.set(key, wrap(element, data[key]));
  return name === "v1.ResourceList" ? new ResourceList(map) : map;
}

/** The API's JSON as Go would have decoded it into `type`. Structs decode a field when it is read. */
export function wrap(type: GoType, json: unknown): Value {
  const data = json ?? undefined;
  switch (type.kind) {
    case "leaf":
      return leaf(type.base, data);
    case "struct":
      return new ApiStruct(type, (data ?? nothing) as Json);
    case "pointer":
      if (data === undefined && /^\*v1\.(Micro)?Time$/.test(type.name)) return nilTime(type.name);
      return new Pointer(type.name, data === undefined ? null : wrap(type.element, data));
    case "map":
      return mapOf(type.name, type.element, data as Json | undefined);
    case "slice": {
      const items = ((data ?? []) as unknown[]).map((item) => wrap(type.element, item));
      return sliceOf(type.name, items, data === undefined);
    }
  }
}

function sizeOf(value: Value): number | undefined {
  if (value instanceof GoMap) return value.size;
  if (value instanceof ResourceList) return value.underlying().size;
  return Array.isArray(value) || value instanceof Uint8Array ? value.length : undefined;
}

function isOmitted({ omit }: Field, value: Value): boolean {
  if (omit === undefined) return false;
  if (value instanceof Pointer) return value.target === null;
  if (value instanceof ResourceList) return sizeOf(value) === 0;
  if (value instanceof Struct) return omit === "zero" && value.json() === null;
  return !(sizeOf(value) ?? value);
}

class ApiStruct extends Struct {
  readonly #type: StructType;
  readonly #data: Json;
  #large: Map<string, Value> | undefined;

  constructor(type: StructType, data: Json) {
    super();
    this.#type = type;
    this.#data = data;
  }

  get goType(): string {
    return this.#type.name;
  }

  override field(name: string): Value {
    const path = this.#type.paths.get(name);
    if (!path) return undefined;
    const known = this.#large?.get(name);
    if (known) return known;
    let data: unknown = this.#data;
    for (const { key } of path) if (key !== undefined) data = (data as Json | undefined)?.[key];
    const value = wrap((path[path.length - 1] as Field).type, data);
    if (typeof value === "object" && (sizeOf(value) ?? 0) > rewrapLimit) {
      this.#large ??= new Map();
      this.#large.set(name, value);
    }
    return value;
  }

  override fields(): [string, Value][] {
    return this.#type.fields.map(({ name }) => {
      const value = this.field(name);
      return [name, value instanceof IntOrString ? new BareIntOrString(value.value) : value];
    });
  }

  override names(): string[] {
    return [...this.#type.paths.keys()];
  }

  override newerField(name: string): unknown {
    return Object.entries(this.#data).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
  }

  override mapText(change: (text: string) => string): Struct {
    // A time must still parse, and has no harm in it.
    const changed = mapData(this.#data, (text) =>
      /^\d{4}-[\d-]+T[\d:.]+Z$/.test(text) ? text : change(text),
    );
    return new ApiStruct(this.#type, changed as Json);
  }

  override method(name: string): GoFunction | undefined {
    if (name === "DeepCopy") return method(() => new Pointer(`*${this.goType}`, this));
    if (!name.startsWith("Get")) return undefined;
    const field = name.slice(3);
    const path = this.#type.paths.get(field);
    const owner = path?.at(-2)?.type.name ?? this.goType;
    if (path?.at(-1)?.type.name === "v1.ObjectMeta" && field === "ObjectMeta")
      return method(() => new Pointer("*v1.ObjectMeta", this.field(field)));
    return path && owner === "v1.ObjectMeta" ? method(() => this.field(field)) : undefined;
  }

  json(): GoMap {
    const map = new GoMap();
    for (const field of this.#type.fields) {
      const value = this.field(field.name);
      if (field.key === undefined) for (const entry of (value as ApiStruct).json()) map.set(...entry);
      else if (!isOmitted(field, value)) map.set(field.key, value);
    }
    return map;
  }
}
