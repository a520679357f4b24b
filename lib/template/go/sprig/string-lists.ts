import { checkMemory } from "../../../util/memory.ts";
import { checkListSize, weights } from "../../limits.ts";
import { compareText, type Functions, GoMap, sliceOf, type Value } from "../values.ts";
import { toText, toTexts } from "./conversion.ts";
import { isList, pure } from "./signature.ts";
import { joinWithin } from "./text.ts";

/** A negative `most` is no bound; the last part holds the rest. */
function split(separator: string, most: number, text: string): string[] {
  if (most === 0 || (separator === "" && text === "")) return [];
  const parts: string[] = [];
  let at = 0;
  while (parts.length + 1 !== most) {
    const end = separator ? text.indexOf(separator, at) : at + ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
    if (end < 0 || end === text.length) break;
    checkListSize(parts.push(text.slice(at, end)));
    at = end + separator.length;
  }
  parts.push(text.slice(at));
  return parts;
}

function numbered(parts: string[]): GoMap {
  if (parts.length > 2 ** 16) checkMemory(weights.heavy * parts.length);
  const map = new GoMap(parts.map((part, at) => [`_${at}`, part]));
  return Object.assign(map, { goType: "map[string]string", zero: "" });
}

export const stringListFunctions: Functions = {
  splitList: pure(["string", "string"], (separator: string, text: string) =>
    sliceOf("[]string", split(separator, -1, text)),
  ),
  split: pure(["string", "string"], (separator: string, text: string) =>
    numbered(split(separator, -1, text)),
  ),
  splitn: pure(["string", "int", "string"], (separator: string, most: bigint, text: string) =>
    numbered(split(separator, Number(most), text)),
  ),
  join: pure(["string", "any"], (separator: string, list: Value) =>
    joinWithin(toTexts(list), separator, String),
  ),
  sortAlpha: pure(["any"], (list: Value) =>
    sliceOf("[]string", isList(list) ? toTexts(list).sort(compareText) : [toText(list)]),
  ),
};
