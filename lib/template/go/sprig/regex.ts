import { type Matcher, RE2JS } from "re2js";
import { checkListSize, checkOutputSize } from "../../limits.ts";
import { type Functions, sliceOf } from "../values.ts";
import { pure, withMust } from "./signature.ts";
import { joinWithin } from "./text.ts";

const mostCached = 100;
const cache = new Map<string, RE2JS>();

/** RE2 has Go's syntax and, unlike a `RegExp`, takes linear time on any text. */
function compile(pattern: string): RE2JS {
  const compiled = cache.get(pattern) ?? RE2JS.compile(pattern);
  if (cache.size >= mostCached) cache.clear();
  cache.set(pattern, compiled);
  return compiled;
}

/** As in Go, an empty match right after another match does not count. A negative `most` is no bound. */
function* matches(pattern: string, text: string, most = -1): Generator<Matcher> {
  const matcher = compile(pattern).matcher(text);
  let lastEnd = -1;
  for (let from = 0, count = 0; count !== most && from <= text.length && matcher.find(from); ) {
    const end = matcher.end();
    if (end !== lastEnd) {
      checkListSize(++count);
      yield matcher;
    }
    lastEnd = end;
    from = end > matcher.start() ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
}

function replace(pattern: string, text: string, replacementOf: (match: Matcher) => string): string {
  let result = "";
  let at = 0;
  for (const match of matches(pattern, text)) {
    result += text.slice(at, match.start()) + replacementOf(match);
    checkOutputSize(result.length);
    at = match.end();
  }
  return result + text.slice(at);
}

/** A name is as long as it can be, so `$1x` is the group `1x`. An unknown group is empty. */
function replaceExpanding(pattern: string, text: string, replacement: string): string {
  const compiled = compile(pattern);
  const named = new Map(Object.entries(compiled.namedGroups()));
  const pieces = [...replacement.matchAll(/\$\{([\p{L}\p{Nd}_]+)\}|\$([\p{L}\p{Nd}_]+)|\$\$?|[^$]+/gu)].map(
    ([all, braced, bare]) => {
      const name = braced ?? bare;
      if (name === undefined) return all === "$$" ? "$" : all;
      const group = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : named.get(name);
      return group === undefined || group > compiled.groupCount() ? "" : group;
    },
  );
  return replace(pattern, text, (match) =>
    joinWithin(pieces, "", (piece) => (typeof piece === "string" ? piece : (match.group(piece) ?? ""))),
  );
}

function split(pattern: string, text: string, most: bigint) {
  compile(pattern);
  if (most === 0n) return sliceOf("[]string", [], true);
  if (pattern !== "" && text === "") return sliceOf("[]string", [""]);
  const parts: string[] = [];
  let at = 0;
  let lastStart = 0;
  for (const match of matches(pattern, text, Number(most))) {
    if (parts.length + 1 === Number(most)) break;
    lastStart = match.start();
    if (match.end() !== 0) parts.push(text.slice(at, lastStart));
    at = match.end();
  }
  if (lastStart !== text.length) parts.push(text.slice(at));
  return sliceOf("[]string", parts);
}

function findAll(pattern: string, text: string, most: bigint) {
  const found = Array.from(matches(pattern, text, Number(most)), (match) => match.group());
  return sliceOf("[]string", found, found.length === 0);
}

export const regexFunctions: Functions = {
  ...withMust({
    regexFind: pure(
      ["string", "string"],
      (pattern: string, text: string) => findAll(pattern, text, 1n)[0] ?? "",
    ),
    regexFindAll: pure(["string", "string", "int"], findAll),
    regexReplaceAll: pure(["string", "string", "string"], replaceExpanding),
    regexReplaceAllLiteral: pure(
      ["string", "string", "string"],
      (pattern: string, text: string, literal: string) => replace(pattern, text, () => literal),
    ),
    regexSplit: pure(["string", "string", "int"], split),
  }),
  mustRegexMatch: pure(["string", "string"], (pattern: string, text: string) => compile(pattern).test(text)),
  regexMatch: pure(["string", "string"], (pattern: string, text: string) => {
    try {
      return compile(pattern).test(text);
    } catch {
      // Sprig ignores a bad pattern in this function alone.
      return false;
    }
  }),
  regexQuoteMeta: pure(["string"], (text: string) => text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")),
};
