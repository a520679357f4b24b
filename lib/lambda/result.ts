import type { Report } from "../pass/report.ts";

/** Lambda refuses a result over 6 MB, and would call a pass that succeeded a failure. */
const maxResultBytes = 5_500_000;

/** `omitted` counts what did not fit. `totals` still covers the whole pass. */
export type Result = Report & { omitted?: { diffs: number; entries: number } };

const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** The report, or as much of it as fits: diffs give way first, then the ends of its lists. */
export function fitResult(report: Report, maxBytes = maxResultBytes): Result {
  if (sizeOf(report) <= maxBytes) return report;
  const omitted = { diffs: 0, entries: 0 };
  const result: Result = {
    ...report,
    problems: [],
    logs: undefined,
    outputs: [],
    zones: report.zones.map((zone) => ({
      ...zone,
      changes: [],
      held: zone.held && { ...zone.held, names: [] },
    })),
    omitted,
  };
  const roomForCounts = 32;
  let room = maxBytes - sizeOf(result) - roomForCounts;
  const fits = (value: unknown) => {
    const bytes = sizeOf(value) + 1;
    if (bytes > room) return false;
    room -= bytes;
    return true;
  };
  const keep = <Entry>(entries: Entry[] = []) => {
    const kept = entries.filter(fits);
    omitted.entries += entries.length - kept.length;
    return kept;
  };

  result.problems = keep(report.problems);
  result.outputs = keep(report.outputs.map(({ diff: _diff, ...output }) => output));
  for (const [index, zone] of result.zones.entries()) {
    if (zone.held) zone.held.names = keep(report.zones[index]?.held?.names);
    zone.changes = keep(report.zones[index]?.changes);
  }
  const outputs = new Map(result.outputs.map((output) => [output.key, output]));
  for (const { key, diff } of report.outputs) {
    if (diff === undefined) continue;
    const output = outputs.get(key);
    if (output && fits({ diff })) output.diff = diff;
    else omitted.diffs++;
  }
  if (report.logs) result.logs = keep(report.logs);
  return result;
}
