import { maxDepth } from "../../util/limits.ts";
import type { GoMap, Value } from "./values.ts";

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
