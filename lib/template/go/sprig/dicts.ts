import { checkListSize } from "../../limits.ts";
import type { Run } from "../../run.ts";
import { typeName } from "../format.ts";
import {
  checkDepth,
  compareText,
  type Functions,
  type GoFunction,
  GoMap,
  isTrue,
  sliceOf,
  sortedEntries,
  type Value,
} from "../values.ts";
import { toText } from "./conversion.ts";
import { isNil, pure, withMust } from "./signature.ts";

function dict(...pairs: Value[]): GoMap {
  const map = new GoMap();
  for (let at = 0; at < pairs.length; at += 2) {
    map.set(toText(pairs[at]), at + 1 < pairs.length ? (pairs[at + 1] ?? null) : "");
  }
  return map;
}

function set(map: GoMap, key: string, value: Value): GoMap {
  if (map.isNil) throw new Error("cannot set a key of a nil map; start from dict");
  return map.set(key, value ?? null);
}

function dig(...args: Value[]): Value {
  if (args.length < 3) throw new Error("needs at least one key, a default and a dict");
  let found = args.at(-1);
  for (const key of args.slice(0, -2)) {
    if (typeof key !== "string") throw new Error(`expected a string as a key, got ${typeName(key)}`);
    if (!(found instanceof GoMap) || found.goType !== "map[string]interface {}") {
      throw new Error(`expected a dict to look up a key in, got ${typeName(found)}`);
    }
    if (!found.has(key)) return args.at(-2);
    found = found.get(key);
  }
  return found;
}

/** Changes `target`, and shares the source's parts with it, as Sprig does. An empty value counts as unset. */
function mergeInto(run: Run, target: GoMap, source: GoMap, overwrites: boolean, depth = 0): void {
  checkDepth(depth);
  run.step();
  for (const [key, value] of source) {
    const present = target.get(key);
    if (present instanceof GoMap && value instanceof GoMap && present.size > 0) {
      if (present !== value) mergeInto(run, present, value, overwrites, depth + 1);
    } else if (overwrites || (!isNil(value) && !isTrue(present))) target.set(key, value);
  }
}

function merging(overwrites: boolean): GoFunction {
  return {
    parameters: ["map"],
    rest: "map",
    call(run, first: GoMap, ...sources: GoMap[]) {
      const target = first.isNil ? new GoMap() : first;
      for (const source of sources) mergeInto(run, target, source, overwrites);
      return target;
    },
  };
}

/** No function changes a struct, so only lists and maps need copies. Each item counts as a loop turn. */
function deepCopy(run: Run, value: Value, depth = 0): Value {
  checkDepth(depth);
  run.step();
  if (Array.isArray(value)) {
    const items = value.map((item) => deepCopy(run, item, depth + 1));
    return value.goType ? sliceOf(value.goType, items, value.isNil) : items;
  }
  if (!(value instanceof GoMap)) return value;
  const copy = new GoMap([...value].map(([key, item]) => [key, deepCopy(run, item, depth + 1)]));
  return Object.assign(copy, { goType: value.goType, zero: value.zero, isNil: value.isNil });
}

/** Go's order is random here. A sorted one is among those, and causes no needless rewrite. */
function keys(...maps: GoMap[]) {
  checkListSize(maps.reduce((sum, map) => sum + map.size, 0));
  return sliceOf(
    "[]string",
    maps.flatMap((map) => [...map.keys()].sort(compareText)),
  );
}

export const dictFunctions: Functions = {
  dict: pure([], dict, "any"),
  get: pure(["map", "string"], (map: GoMap, key: string) => (map.has(key) ? map.get(key) : "")),
  set: pure(["map", "string", "any"], set),
  unset: pure(["map", "string"], (map: GoMap, key: string) => {
    map.delete(key);
    return map;
  }),
  hasKey: pure(["map", "string"], (map: GoMap, key: string) => map.has(key)),
  pluck: pure(
    ["string"],
    (key: string, ...maps: GoMap[]) => maps.filter((map) => map.has(key)).map((map) => map.get(key)),
    "map",
  ),
  keys: pure([], keys, "map"),
  values: pure(["map"], (map: GoMap) => sortedEntries(map).map(([, value]) => value)),
  pick: pure(
    ["map"],
    (map: GoMap, ...wanted: string[]) =>
      new GoMap(wanted.filter((key) => map.has(key)).map((key) => [key, map.get(key)])),
    "string",
  ),
  omit: pure(
    ["map"],
    (map: GoMap, ...unwanted: string[]) => new GoMap([...map].filter(([key]) => !unwanted.includes(key))),
    "string",
  ),
  dig: pure([], dig, "any"),
  ...withMust({
    merge: merging(false),
    mergeOverwrite: merging(true),
    deepCopy: {
      parameters: ["any"],
      call(run, value: Value) {
        if (isNil(value)) throw new Error("cannot copy nil");
        return deepCopy(run, value);
      },
    },
  }),
};
