import type { Problem } from "../errors.ts";
import { printableLines } from "../printable.ts";
import { type Paint, paintFor } from "./colour.ts";
import { clearProgress } from "./progress.ts";

/** Writes a result to stdout. A reader that has left, as `head` does, is no failure; a full disk is. */
export function print(text: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
      if (!error || error.code === "EPIPE") resolve();
      else reject(new Error(`cannot write to stdout: ${error.message}`));
    });
  });
}

export function formatMessage(level: Problem["level"], message: string, paint: Paint): string {
  const label = paint(level === "error" ? "red" : "yellow", `${level}:`);
  return `${label} ${printableLines(message.trimEnd()).join("\n  ")}`;
}

export function log(level: Problem["level"], message: string): void {
  clearProgress();
  process.stderr.write(`${formatMessage(level, message, paintFor(process.stderr, process.env))}\n`);
}
