import { type StructuredPatchHunk, structuredPatch } from "diff";
import { mask, masked } from "../util/redact.ts";

const maxLines = 1000;
const maxLineLength = 1000;
const search = { context: 3, maxEditLength: maxLines, timeout: 2000 };

/**
 * A diff without the values of variables. `read` are those that the new text was rendered with. Where the old text
 * lacks one, it may have an earlier value that is not known here, so its own lines are withheld.
 */
export function maskedDiff(
  key: string,
  before: string,
  after: string,
  read: string[],
  listed: string[],
): string {
  const hidden = [...read, ...listed];
  const diff = unifiedDiff(key, mask(before, hidden), mask(after, hidden));
  const has = (text: string, value: string) => mask(text, [value]) !== text;
  if (!read.some((value) => value === "" || (has(after, value) && !has(before, value)))) return diff;
  const withheld = `-${masked} (it may hold another value of a variable)`;
  return diff
    .split("\n")
    .map((line, at) => (at > 1 && line.startsWith("-") ? withheld : line))
    .join("\n");
}

/** Empty for equal texts. It is for reading: long lines and long diffs are cut short, with a note. */
export function unifiedDiff(key: string, before: string, after: string): string {
  if (before === after) return "";
  const hunks = structuredPatch(key, key, before, after, undefined, undefined, search)?.hunks;
  const lines = hunks
    ? shorten(
        hunks.flatMap((hunk) => [headerOf(hunk), ...hunk.lines]),
        maxLines,
        "more lines",
      )
    : wholesaleChange(linesOf(before), linesOf(after));
  return `${[`--- a/${key}`, `+++ b/${key}`, ...lines.map(clip)].join("\n")}\n`;
}

/** Where the shortest diff is too costly to find: everything between the common start and end is replaced. */
function wholesaleChange(before: string[], after: string[]): string[] {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  let end = 0;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
  const removed = before.slice(start, before.length - end).map((line) => `-${line}`);
  const added = after.slice(start, after.length - end).map((line) => `+${line}`);
  return [
    headerOf({ oldStart: start + 1, oldLines: removed.length, newStart: start + 1, newLines: added.length }),
    ...shorten(removed, maxLines / 2, "more old lines"),
    ...shorten(added, maxLines / 2, "more new lines"),
  ];
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

function headerOf(hunk: Omit<StructuredPatchHunk, "lines">): string {
  const range = (start: number, count: number) => `${count === 0 ? start - 1 : start},${count}`;
  return `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`;
}

function shorten(lines: string[], limit: number, rest: string): string[] {
  return lines.length > limit ? [...lines.slice(0, limit), `\\ ${lines.length - limit} ${rest}`] : lines;
}

function clip(line: string): string {
  const extra = line.length - maxLineLength;
  return extra > 0 ? `${line.slice(0, maxLineLength)}… (${extra} more characters)` : line;
}
