import type { RecordChange } from "../../dns/model/report.ts";
import type { OutputReport } from "../../pass/report.ts";
import { printableLines } from "../../util/printable.ts";
import type { Paint, Style } from "./colour.ts";

export type Action = OutputReport["action"] | RecordChange["action"];

const actions: Record<Action, [style: Style, planned: string, done: string]> = {
  create: ["green", "+ create", "+ created"],
  update: ["yellow", "~ update", "~ updated"],
  delete: ["red", "- delete", "- deleted"],
  release: ["cyan", "> release", "> released"],
  unchanged: ["dim", "= unchanged", "= unchanged"],
  skip: ["dim", "= skip", "= skipped"],
  held: ["yellow", "! held", "! held"],
  failed: ["red", "! failed", "! failed"],
};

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
