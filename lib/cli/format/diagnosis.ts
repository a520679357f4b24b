import type { Diagnosis, Finding } from "../../doctor/finding.ts";
import { printable, printableLines } from "../../util/printable.ts";
import type { Paint, Style } from "./colour.ts";
import { counted } from "./parts.ts";

const styles: Record<Finding["status"], Style> = {
  ok: "green",
  warning: "yellow",
  failed: "red",
  skipped: "dim",
};
const indent = " ".repeat(9);

function formatFinding({ status, check, subject, message, remedy }: Finding, paint: Paint): string[] {
  const [first, ...rest] = printableLines(message.trimEnd());
  return [
    `${paint(styles[status], status.padEnd(indent.length))}${paint("bold", `${check} ${printable(subject)}`)}: ${first}`,
    ...rest.map((line) => indent + line),
    ...(remedy ? [`${indent}${paint("cyan", "remedy:")} ${printable(remedy)}`] : []),
  ];
}

export function formatDiagnosis({ findings, totals }: Diagnosis, paint: Paint): string {
  const summary = `${totals.ok} ok, ${counted(totals.warning, "warning")}, ${totals.failed} failed, ${totals.skipped} skipped.`;
  return [...findings.flatMap((finding) => formatFinding(finding, paint)), "", summary, ""].join("\n");
}
