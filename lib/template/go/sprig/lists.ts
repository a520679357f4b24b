import { checkListSize } from "../../limits.ts";
import { type Functions, isTrue, type Slice, sliceOf, type Value } from "../values.ts";
import { toInt64 } from "./conversion.ts";
import { deepEqual } from "./reflection.ts";
import { isNil, itemsOf, pure, withMust } from "./signature.ts";

const nilList = () => sliceOf("[]interface {}", [], true);
const includes = (items: Value[], wanted: Value) => items.some((item) => deepEqual(item, wanted));

function concat(...lists: Value[]): Slice {
  const parts = lists.map(itemsOf);
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  checkListSize(size);
  return size === 0 ? nilList() : ([] as Value[]).concat(...parts);
}

function uniq(items: Slice): Slice {
  const scalars = new Set<Value>();
  const others: Value[] = [];
  return items.filter((item) => {
    if (typeof item !== "object") return !scalars.has(item) && scalars.add(item);
    return !includes(others, item) && others.push(item);
  });
}

function slice(list: Value, ...bounds: Value[]): Value {
  const items = itemsOf(list);
  if (items.length === 0) return null;
  const [start = 0, end = items.length] = bounds.map((bound) => Number(toInt64(bound)));
  if (start < 0 || start > end || end > items.length) {
    throw new Error(`${start} to ${end} is out of range for a list of ${items.length}`);
  }
  if (list instanceof Uint8Array) return list.subarray(start, end);
  return items.goType ? sliceOf(items.goType, items.slice(start, end)) : items.slice(start, end);
}

function chunk(size: bigint, list: Value): Slice {
  const items = itemsOf(list);
  const step = Number(size);
  if (step < 1) throw new Error(`the size ${size} is less than 1`);
  const length = Math.ceil(items.length / step);
  return sliceOf(
    "[][]interface {}",
    Array.from({ length }, (_, at) => items.slice(at * step, (at + 1) * step)),
  );
}

const ofItems = (compute: (items: Slice) => Value) => pure(["any"], (list: Value) => compute(itemsOf(list)));
const list = pure([], (...items: Value[]) => items.map((item) => item ?? null), "any");
const append = pure(["any", "any"], (items: Value, item: Value) => concat(items, [item ?? null]));

export const listFunctions: Functions = {
  list,
  tuple: list,
  concat: pure([], concat, "any"),
  ...withMust({
    append,
    push: append,
    prepend: pure(["any", "any"], (items: Value, item: Value) => concat([item ?? null], items)),
    first: ofItems((items) => items[0] ?? null),
    last: ofItems((items) => items.at(-1) ?? null),
    rest: ofItems((items) => (items.length === 0 ? nilList() : items.slice(1))),
    initial: ofItems((items) => (items.length === 0 ? nilList() : items.slice(0, -1))),
    reverse: ofItems((items) => [...items].reverse()),
    compact: ofItems((items) => items.filter(isTrue)),
    uniq: ofItems(uniq),
    without: pure(
      ["any"],
      (items: Value, ...unwanted: Value[]) => itemsOf(items).filter((item) => !includes(unwanted, item)),
      "any",
    ),
    has: pure(
      ["any", "any"],
      (wanted: Value, items: Value) => !isNil(items) && includes(itemsOf(items), wanted),
    ),
    slice: pure(["any"], slice, "any"),
    chunk: pure(["int", "any"], chunk),
  }),
};
