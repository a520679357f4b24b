// How Go's values and functions take part in the tracing of cluster text.

import { bytesOfText, textOfBytes } from "../bytes.ts";
import { weights } from "../limits.ts";
import { Traced, type Traits, untraced, type Values } from "../traced.ts";
import { printed } from "./escape.ts";
import { checkDepth, GoMap, Pointer, Struct, sliceOf, type Value } from "./values.ts";

type Change = (text: string, isBytes?: boolean) => string;

function mapText(value: Value, change: Change, depth = 0): Value {
  checkDepth(depth);
  const inner = (item: Value) => mapText(item, change, depth + 1);
  if (typeof value === "string") return change(value);
  if (value instanceof Uint8Array) return bytesOfText(change(textOfBytes(value), true));
  if (value instanceof Pointer) return new Pointer(value.goType, inner(value.target));
  if (value instanceof Struct) return value.mapText?.(change) ?? value;
  if (Array.isArray(value))
    return value.goType ? sliceOf(value.goType, value.map(inner), value.isNil) : value.map(inner);
  if (!(value instanceof GoMap)) return value;
  const { goType, zero, isNil } = value;
  return Object.assign(new GoMap([...value].map(([key, item]) => [change(key), inner(item)])), {
    goType,
    zero,
    isNil,
  });
}

export function holderOf(given: unknown) {
  const value = untraced(given);
  const own = value instanceof Struct || value instanceof GoMap ? value.origin : undefined;
  return own ?? (given instanceof Traced ? given.holder : undefined);
}

export const values: Values = {
  mapText: (value, change) => mapText(value as Value, change),
  holderOf,
  show: (value) => printed(value as Value),
};

const named = (names: string, traits: Traits) => names.split(" ").map((name) => [name, traits] as const);

const light = { weight: weights.light };

export const traitsByName: readonly (readonly [string, Traits])[] = [
  ...named("index get first mustFirst last mustLast", { tracing: "selects" }),
  ...named("b64dec b32dec fromJson mustFromJson decryptAES urlParse", { tracing: "decodes" }),
  ...named("toJson mustToJson toPrettyJson mustToPrettyJson toRawJson mustToRawJson quote", {
    tracing: "json",
  }),
  ...named("toYaml", { tracing: "quotes" }),
  ...named("not empty all any hasKey kindIs typeIs dig required", { fallbacks: [] }),
  ...named("default", { fallbacks: [0] }),
  ...named("ternary", { fallbacks: [0, 1] }),
  ...named("coalesce", { fallbacks: [-1] }),
  ...named("len eq ne print println printf cat toString default empty ternary required contains", light),
  ...named("trim trimPrefix trimSuffix replace indent nindent b64enc sha1sum sha256sum sha512sum", light),
  ...named("list dict set append hasKey", light),
  ...named("snakecase kebabcase camelcase", { weight: weights.heavy }),
];
