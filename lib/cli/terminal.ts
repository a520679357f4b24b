import type { Problem } from "../util/errors.ts";
import { printableLines } from "../util/printable.ts";
import { type Paint, paintFor } from "./format/colour.ts";
import { clearProgress } from "./progress.ts";

export function formatMessage(level: Problem["level"], message: string, paint: Paint): string {
  const label = paint(level === "error" ? "red" : "yellow", `${level}:`);
  return `${label} ${printableLines(message.trimEnd()).join("\n  ")}`;
}

export function log(level: Problem["level"], message: string): void {
  clearProgress();
  process.stderr.write(`${formatMessage(level, message, paintFor(process.stderr, process.env))}\n`);
}
