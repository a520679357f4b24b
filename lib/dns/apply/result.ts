// What a zone's plan came to, or would come to.

import { type Problem, warning } from "../../util/problems.ts";
import type { Outcome, Outcomes } from "../../util/steps.ts";
import {
  type CheckCounts,
  changesSet,
  leftOver,
  type RecordChange,
  type ZoneReport,
} from "../model/report.ts";
import { stillHeld } from "../plan/deletion-guard.ts";
import { byRecord } from "../plan/records.ts";
import { historyStepId, type ZonePlan } from "../plan/steps.ts";
import type { Change, RecordStep } from "../plan/writes.ts";
import type { FoundZone } from "../zones/observe.ts";
import { outOfTime } from "./checks.ts";

export interface ZoneResult {
  report: ZoneReport;
  problems: Problem[];
  /** The changes that were written. */
  applied: RecordChange[];
  /** What the last attempt's accepted batches held, in order. */
  written?: Change[];
  /** The zone changed under the plan: observe, read and plan again. */
  raced: boolean;
}

/** Without a plan, the zone could not be read. */
export function zoneResult(zone: FoundZone, plan?: ZonePlan, outcomes: Outcomes = new Map()): ZoneResult {
  const { name, id, error } = zone;
  const { records = [], notes = [], unchanged = 0, balanced } = plan ?? {};
  const ended = (state: Outcome["state"]): RecordStep[] =>
    records.filter((step) => outcomes.get(step.id)?.state === state);
  const changes = records.flatMap((step) => {
    const outcome = step.refused ?? outcomes.get(step.id);
    return step.reports.map((change) => asEnded(change, outcome));
  });
  const count = (action: keyof CheckCounts): number =>
    plan?.checks[action].filter((step) => (outcomes.get(step.id)?.state ?? "applied") === "applied").length ??
    0;
  const held = stillHeld(plan?.verdict?.hold);
  const deferred = ended("deferred").filter(({ reports }) => reports.length > 0).length;
  const history = plan && outcomes.get(historyStepId(plan));
  const unstored = history?.state === "failed" && `the guard's history is not stored: ${history.reason}`;
  return {
    report: {
      name,
      id,
      private: zone.private,
      ...((zone.created || (zone.missing && plan?.create)) && { created: true }),
      ...(error && { error }),
      changes: [...changes, ...notes].sort(byRecord),
      unchanged,
      ...(held && { held }),
      ...(balanced && { balanced }),
      ...checkCounts(count),
    },
    problems: [
      ...(plan?.problems ?? []),
      ...(unstored ? [warning("history-not-stored", `zone ${name}`, unstored)] : []),
      ...(deferred > 0 ? [outOfTime(name, `${deferred} names to go`)] : []),
    ],
    applied: ended("applied").flatMap((step) => step.reports),
    // Undoing an entry must not depend on a history that has moved on.
    written: ended("applied").flatMap((step) => (step.reports.length > 0 ? step.changes : [])),
    raced: ended("raced").length > 0,
  };
}

function checkCounts(count: (action: keyof CheckCounts) => number): Pick<ZoneReport, "healthChecks"> {
  const healthChecks = { create: count("create"), update: count("update"), delete: count("delete") };
  return Object.values(healthChecks).some(Boolean) ? { healthChecks } : {};
}

function asEnded(change: RecordChange, outcome: Outcome | undefined): RecordChange {
  switch (outcome?.state) {
    case "failed":
    case "held":
      return { ...change, action: outcome.state, reason: outcome.reason };
    case "raced":
      return {
        ...change,
        action: "failed",
        reason: outcome.reason ?? "another writer kept changing the zone",
      };
    case "deferred":
      return {
        ...change,
        action: change.action === "held" ? "held" : "skip",
        reason: leftOver,
      };
    default:
      return change;
  }
}

/** The last attempt's result, with what earlier attempts had already written. */
export function afterAttempts(earlier: ZoneResult, last: ZoneResult): ZoneResult {
  const keyOf = ({ name, type, setIdentifier }: RecordChange): string =>
    JSON.stringify([name, type, setIdentifier]);
  const reported = new Set(last.report.changes.map(keyOf));
  const done = earlier.applied.filter(changesSet);
  const nowUnchanged = done.filter((change) => change.after && !reported.has(keyOf(change))).length;
  const changes = [...done, ...last.report.changes].sort(byRecord);
  const unchanged = Math.max(0, last.report.unchanged - nowUnchanged);
  const applied = [...earlier.applied, ...last.applied];
  const counts = checkCounts(
    (action) => (earlier.report.healthChecks?.[action] ?? 0) + (last.report.healthChecks?.[action] ?? 0),
  );
  return { ...last, applied, report: { ...last.report, changes, unchanged, ...counts } };
}
