import { type ApiType, anything, typeInside } from "../../api-types.ts";
import { isMap } from "../../values.ts";
import { fromJs } from "../json.ts";
import { checkDepth, GoMap, type Struct, type Value } from "../values.ts";
import { wrap } from "./objects.ts";
import { typeNamed } from "./types.ts";

type Json = Record<string, unknown>;
type Convert = (data: unknown, type: ApiType, depth: number) => Value;

const inside = (type: ApiType, name: string): ApiType => typeInside(type, name) ?? anything;

function converting(map: (data: Json, type: ApiType, depth: number) => GoMap): Convert {
  return function convert(data, type, depth): Value {
    checkDepth(depth);
    if (Array.isArray(data)) return data.map((item) => convert(item, inside(type, "0"), depth + 1));
    return isMap(data) ? map(data, type, depth) : fromJs(data, { integers: true });
  };
}

function fill(map: GoMap, data: Json, type: ApiType, depth: number, convert: Convert): GoMap {
  map.apiType = type;
  for (const key of Object.keys(data)) map.set(key, convert(data[key], inside(type, key), depth + 1));
  return map;
}

const underJsonKey: Convert = converting((data, type, depth) =>
  fill(new GoMap(), data, type, depth, underJsonKey),
);
const aliased: Convert = converting((data, type) => new UntypedObject(data, type, undefined, aliased));

export const underGoName = (data: unknown, type = anything): Value => aliased(data, type, 0);

/**
 * An object of a kind that has no Go type here: a map of its JSON, which also answers to Go's names
 * (`.Name`, `.Spec.TLS`). What is reached by JSON keys alone is plain maps, where letter case counts.
 */
export class UntypedObject extends GoMap {
  readonly #data: Json;
  #aliases: Map<string, Value> | undefined;

  constructor(data: Json, type: ApiType, origin?: object, convert = underJsonKey) {
    super();
    this.#data = data;
    this.origin = origin;
    fill(this, data, type, 0, convert);
  }

  override get(name: string): Value {
    return super.has(name) ? super.get(name) : this.#alias(name);
  }

  override has(name: string): boolean {
    return super.has(name) || this.#alias(name) !== undefined;
  }

  #alias(name: string): Value {
    if (!/^[A-Z]/.test(name)) return undefined;
    this.#aliases ??= new Map();
    if (!this.#aliases.has(name)) this.#aliases.set(name, this.#find(name));
    return this.#aliases.get(name);
  }

  #find(name: string): Value {
    if (this.#data.metadata) {
      const metadata = wrap(typeNamed("v1.ObjectMeta"), this.#data.metadata) as Struct;
      const value = name === "ObjectMeta" ? metadata : metadata.field(name);
      if (value !== undefined) return value;
    }
    const key = Object.keys(this.#data).find((own) => own.toLowerCase() === name.toLowerCase());
    return key === undefined
      ? undefined
      : underGoName(this.#data[key], inside(this.apiType ?? anything, key));
  }
}
