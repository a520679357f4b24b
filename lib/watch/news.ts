import type { Report } from "../pass/report.ts";

const writes = ["create", "update", "delete", "release"];

/** The report with only the findings that `keep` accepts. `key` is equal for a finding that is repeated. */
function filtered(report: Report, keep: (key: string, written: boolean) => boolean): Report {
  const kept = (place: unknown, finding: object | string, action = ""): boolean =>
    keep(JSON.stringify([place, finding]), !report.dryRun && writes.includes(action));
  return {
    ...report,
    outputs: report.outputs.filter(
      ({ key, action, reason, sha256, bytes }) =>
        action !== "unchanged" && kept(key, { action, reason, sha256, bytes }, action),
    ),
    zones: report.zones
      .map(({ error, held, changes, ...zone }) => ({
        ...zone,
        ...(error && kept(zone.id ?? zone.name, error) && { error }),
        ...(held && kept(zone.id, held) && { held }),
        changes: changes.filter((change) => kept(zone.id, change, change.action)),
      }))
      .filter((zone) => zone.error || zone.created || zone.held || zone.changes.length > 0),
    unread: report.unread?.filter((cluster) => kept("unread", cluster)),
    problems: report.problems.filter((problem) => kept("problem", problem)),
  };
}

/**
 * Cuts each report down to its writes and to what the one before did not say. Gives nothing for a pass with no
 * news, but always the first pass and one that recovers. Of a pass that was cut short, only the writes are true.
 */
export function followNews(): (report: Report, cutShort: boolean) => Report | undefined {
  let said = new Set<string>();
  let wasOk: boolean | undefined;
  return (report, cutShort) => {
    const saying = new Set<string>();
    const news = filtered(report, (key, written) => {
      saying.add(key);
      return written || (!cutShort && !said.has(key));
    });
    const hasNews = news.outputs.length + news.zones.length + news.problems.length > 0;
    if (cutShort) {
      return hasNews ? { ...news, totals: { ...news.totals, skipped: 0, held: 0, failed: 0 } } : undefined;
    }
    const turned = report.ok !== wasOk;
    said = saying;
    wasOk = report.ok;
    return hasNews || turned ? news : undefined;
  };
}
