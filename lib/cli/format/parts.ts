import type { RecordChange } from "../../dns/model/report.ts";
import type { OutputReport } from "../../pass/report.ts";
import { printable, printableLines } from "../../util/printable.ts";
import type { Problem } from "../../util/problems.ts";
import type { Paint, Style } from "./colour.ts";

export type Action = OutputReport["action"] | RecordChange["action"];

/** The most urgent first. */
const actions: Record<Action, [style: Style, planned: string, done: string]> = {
  failed: ["red", "! failed", "! failed"],
  held: ["yellow", "! held", "! held"],
  delete: ["red", "- delete", "- deleted"],
  "delete-later": ["red", "- delete later", "- to be deleted"],
  release: ["cyan", "> release", "> released"],
  update: ["yellow", "~ update", "~ updated"],
  create: ["green", "+ create", "+ created"],
  skip: ["dim", "= skip", "= skipped"],
  unchanged: ["dim", "= unchanged", "= unchanged"],
};

export const deletes = (action: Action): boolean => action === "delete" || action === "delete-later";

export function actionLabel(action: Action, dryRun: boolean, paint: Paint): string {
  const [style, planned, done] = actions[action];
  return paint(style, dryRun ? planned : done);
}

/** A message, indented under the file or record that it is about. */
export function detail(message: string | undefined): string[] {
  return message ? printableLines(message.trimEnd()).map((line) => `      ${line}`) : [];
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatMessage(level: Problem["level"], message: string, paint: Paint): string {
  const label = paint(level === "error" ? "red" : "yellow", `${level}:`);
  return `${label} ${printableLines(message.trimEnd()).join("\n  ")}`;
}

export function problemLines(problems: Problem[], paint: Paint): string[] {
  return problems.map(({ level, source, message }) =>
    formatMessage(level, `${printable(source)}: ${message}`, paint),
  );
}

/** Nothing, if there are no lines. */
export function titled(title: string, lines: string[], paint: Paint): string[] {
  return lines.length > 0 ? [paint("bold", printable(title)), ...lines] : [];
}

export function joinSections(sections: string[][]): string {
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n")}\n`;
}

const urgency = Object.keys(actions);

/** Trouble first, then deletions, so that neither is lost among thousands of changes. */
export function byUrgency<Item extends { action: Action }>(items: readonly Item[]): Item[] {
  return items.toSorted((a, b) => urgency.indexOf(a.action) - urgency.indexOf(b.action));
}
