import { print } from "../util/print.ts";
import { printable } from "../util/printable.ts";
import type { Problem } from "../util/problems.ts";
import { paintFor } from "./format/colour.ts";
import { formatMessage } from "./format/parts.ts";

export const exitStatus = { done: 0, failed: 1, usage: 2, changes: 3 } as const;

export const statusOf = (ok: boolean): number => (ok ? exitStatus.done : exitStatus.failed);

export const printLine = (text: string): Promise<void> => print(`${printable(text)}\n`);

export function log(level: Problem["level"], message: string): void {
  clearProgress();
  process.stderr.write(`${formatMessage(level, message, paintFor(process.stderr))}\n`);
}

const clearLine = "\r\u001b[K";
let isShown = false;

/** Makes room for a line that stays. The progress returns within a second. */
function clearProgress(): void {
  if (isShown) process.stderr.write(clearLine);
  isShown = false;
}

/** Keeps the current step and the time so far on one line of stderr, if that is a terminal, until `work` ends. */
export async function withProgress<Result>(
  firstStep: string,
  work: (onProgress?: (step: string) => void) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return work();
  const started = performance.now();
  let current = firstStep;
  let isOver = false;

  function show(step: string): void {
    if (isOver) return;
    current = step;
    const seconds = Math.floor((performance.now() - started) / 1000);
    const line = `${printable(step)}...${seconds > 0 ? ` ${seconds}s` : ""}`;
    // A line that wraps cannot be cleared.
    stderr.write(clearLine + line.slice(0, (stderr.columns || 80) - 1));
    isShown = true;
  }

  show(firstStep);
  const timer = setInterval(() => show(current), 1000);
  try {
    return await work(show);
  } finally {
    isOver = true;
    clearInterval(timer);
    clearProgress();
  }
}
