import { leftOver } from "../dns/model/report.ts";
import type { Report } from "../pass/report.ts";
import { faultLine, faultsOf, isFault } from "../status/findings.ts";
import type { ProblemCode } from "../util/problems.ts";
import type { LogEntry } from "./invocation.ts";

const levelOf = (action: string) => (isFault({ action }) ? "error" : "info");

/** One entry for each change and problem. An idle pass has none. Diffs stay out. */
export function findingEntries(report: Report): LogEntry[] {
  const entries: LogEntry[] = [];
  const add = (level: LogEntry["level"], message: string, fields: object) =>
    entries.push({ level, message, fields: { ...fields, dryRun: report.dryRun } });

  for (const { level, code, source, message } of report.problems) {
    add(level === "error" ? "error" : "warn", "problem", { code, source, reason: message });
  }
  for (const cluster of report.unread ?? []) add("error", "cluster unread", cluster);
  for (const { diff: _diff, ...output } of report.outputs) {
    if (output.action !== "unchanged") add(levelOf(output.action), "output", output);
  }
  for (const { name: zone, error, held, changes } of report.zones) {
    if (error) add("error", "zone unread", { zone, reason: error });
    if (held) add("error", "deletions held", { zone, approve: held.digest, reason: held.reason });
    // One warning counts what is left over, which may be thousands of names at the end of an invocation.
    for (const change of changes.filter(({ reason }) => reason !== leftOver))
      add(levelOf(change.action), "record", { zone, ...change });
  }
  return entries;
}

/** A problem of the function's own, which is in no report. */
export function warningEntry(code: ProblemCode, source: string, reason: string): LogEntry {
  return { level: "warn", message: "problem", fields: { code, source, reason } };
}

export function finishedEntry({ ok, totals, pools, dryRun }: Report): LogEntry {
  return { level: ok ? "info" : "error", message: "pass finished", fields: { ok, totals, pools, dryRun } };
}

const maxNamedFaults = 5;

/** What someone who invoked the function by hand sees in place of the report. */
export function describeFailure(report: Report, functionName: string): string {
  const faults = faultsOf(report, functionName).map(faultLine);
  const named = faults.slice(0, maxNamedFaults);
  if (faults.length > named.length) named.push(`${faults.length - named.length} more are in the log`);
  return [`${report.totals.failed} failed, ${report.totals.held} held`, ...named].join("; ");
}
