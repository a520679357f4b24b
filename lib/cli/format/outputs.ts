import type { OutputReport } from "../../pass/report.ts";
import { printable, printableLines } from "../../util/printable.ts";
import type { Paint, Style } from "./colour.ts";
import { actionLabel, detail } from "./parts.ts";

const diffStyles: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan", "\\": "dim" };

export function hunkLines(diff: string): string[] {
  const lines = printableLines(diff.replace(/\n$/, ""));
  // The line above the diff names the file already, so its header is left out.
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return lines.slice(firstHunk < 0 ? lines.length : firstHunk);
}

function diffLines(diff: string, paint: Paint): string[] {
  return hunkLines(diff).map((line) => {
    const style = diffStyles[line.charAt(0)];
    return `      ${style ? paint(style, line) : line}`;
  });
}

/** Nothing for an unchanged file, unless there is something to say about it. */
export function outputLines(output: OutputReport, dryRun: boolean, paint: Paint): string[] {
  const { action, key, bytes, reason, diff } = output;
  if (action === "unchanged" && !reason) return [];
  const written = action === "create" || action === "update";
  const size = written && bytes !== undefined ? paint("dim", ` (${bytes} B)`) : "";
  return [
    `  ${actionLabel(action, dryRun, paint)} ${printable(key)}${size}`,
    ...detail(reason),
    ...(diff ? diffLines(diff, paint) : []),
  ];
}
