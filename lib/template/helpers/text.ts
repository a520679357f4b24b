import { checkMemory } from "../../util/memory.ts";
import { checkListSize, checkOutputSize, limits, replaceWithin } from "../limits.ts";
import { isAbsent, textOf, wholeNumberOf } from "../values.ts";
import { type Helper, type Helpers, many, pure } from "./helper.ts";
import { firstMatch, replaceMatches } from "./patterns.ts";

/** A missing subject stays missing, so that `default` and a query's own check still see it. */
export function onText(
  min: number,
  max: number,
  compute: (text: string, ...rest: string[]) => unknown,
): Helper {
  return pure(min, max, (subject, ...rest) => {
    if (isAbsent(subject)) return undefined;
    if (rest.some(isAbsent)) throw new Error("an argument has no value");
    return compute(textOf(subject), ...rest.map(textOf));
  });
}

function textTest(holds: (text: string, other: string) => boolean): Helper {
  return pure(
    2,
    2,
    (text, other) => !isAbsent(text) && !isAbsent(other) && holds(textOf(text), textOf(other)),
  );
}

const widthOf = (width: string) => wholeNumberOf(width, 0, limits.rangeSize);

function indent(text: string, width: string): string {
  const margin = " ".repeat(widthOf(width));
  const lines = split(text, "\n");
  checkOutputSize(text.length + lines.length * margin.length);
  return lines.map((line) => line && margin + line).join("\n");
}

function split(text: string, separator: string): string[] {
  const parts = text.split(separator, limits.steps + 1);
  checkListSize(parts.length);
  return parts;
}

function regexFind(text: string, pattern: string): string | undefined {
  const match = firstMatch(text, pattern);
  return match?.[match.length > 1 ? 1 : 0];
}

function regexReplace(text: string, pattern: string, to: string): string {
  // Every match is kept until the last is found.
  const matchBytes = 500;
  let matches = 0;
  return replaceMatches(text, pattern, to, () => {
    checkOutputSize(++matches * to.length);
    if (matches % 10_000 === 0) checkMemory(matches * matchBytes);
  });
}

export const textHelpers: Helpers = {
  upper: onText(1, 1, (text) => text.toUpperCase()),
  lower: onText(1, 1, (text) => text.toLowerCase()),
  trim: onText(1, 1, (text) => text.trim()),
  trimPrefix: onText(2, 2, (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimSuffix: onText(2, 2, (text, end) =>
    text.endsWith(end) ? text.slice(0, text.length - end.length) : text,
  ),
  startsWith: textTest((text, prefix) => text.startsWith(prefix)),
  endsWith: textTest((text, suffix) => text.endsWith(suffix)),
  replace: onText(3, 3, replaceWithin),
  split: onText(2, 2, (text, separator) => (text === "" ? [] : split(text, separator))),
  concat: pure(1, many, (...parts) => (parts.every(isAbsent) ? undefined : parts.map(textOf).join(""))),
  truncate: onText(2, 2, (text, length) =>
    [...text.slice(0, 2 * widthOf(length))].slice(0, widthOf(length)).join(""),
  ),
  padStart: onText(2, 3, (text, width, fill = " ") => text.padStart(widthOf(width), fill)),
  padEnd: onText(2, 3, (text, width, fill = " ") => text.padEnd(widthOf(width), fill)),
  indent: { ...onText(2, 2, indent), role: "indents" },
  nindent: { ...onText(2, 2, (text, width) => `\n${indent(text, width)}`), role: "indents" },
  matches: { ...textTest((text, pattern) => firstMatch(text, pattern) !== null), pattern: true },
  regexFind: { ...onText(2, 2, regexFind), pattern: true },
  regexReplace: { ...onText(3, 3, regexReplace), pattern: true },
  regexEscape: onText(1, 1, (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")),
};
