import { type Problem, type ProblemCode, warning } from "../../util/problems.ts";
import { type CheckCounts, leftOver, type RecordChange, type ZoneReport } from "../model/report.ts";
import type { OrderedWrite } from "../plan/order-writes.ts";
import { beyondQuota, defaultQuota, nearsQuota, sizeAfter } from "../plan/quota.ts";
import type { Change } from "../plan/writes.ts";
import { byRecord, type ZonePlan } from "../plan/zone.ts";
import type { ObservedZone } from "../zones/observe.ts";
import { type Applying, applyWrites, type Outcome } from "./batches.ts";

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

export type Sending = Pick<Applying, "hasTime" | "signal"> & {
  dryRun: boolean;
  onProgress?(step: string): void;
};

export function unreadZone({ name, id, private: isPrivate, error, created }: ObservedZone): ZoneResult {
  const report = {
    name,
    id,
    private: isPrivate,
    error,
    changes: [],
    unchanged: 0,
    ...(created && { created }),
  };
  return { report, problems: [], applied: [], raced: false };
}

/** Carries a plan out, or in a dry run only reports it. */
export async function syncZone(
  observed: ObservedZone,
  plan: ZonePlan,
  sending: Sending,
): Promise<ZoneResult> {
  const { zone, name, id, listing = [] } = observed;
  const { writes, unchanged, held, balanced } = plan;
  const outcomes = new Map<OrderedWrite, Outcome>();
  const problems = [...plan.problems];
  const warn = (code: ProblemCode, message: string): number =>
    problems.push(warning(code, `zone ${name}`, message));

  // No zone has less than the default quota, so a smaller one need not be asked.
  const size = sizeAfter(listing.length, writes);
  if (nearsQuota(size, defaultQuota)) {
    const quota = await zone.quota(sending.signal).catch(() => undefined);
    const room = quota ?? defaultQuota;
    if (nearsQuota(size, room))
      warn("zone-quota", `it needs ${size} of its ${room} record sets, markers included; ask AWS for more`);
    for (const write of quota === undefined ? [] : beyondQuota(listing.length, writes, quota)) {
      outcomes.set(write, { state: "failed", reason: `the zone is at its quota of ${quota} record sets` });
    }
  }
  const onBatch = (ended: number) =>
    sending.onProgress?.(`Writing zone ${name}: ${ended} of ${writes.length} done`);
  if (!sending.dryRun) await applyWrites({ ...sending, onBatch, zone, listing, writes, outcomes });

  const withState = (state: Outcome["state"]): OrderedWrite[] =>
    writes.filter((write) => outcomes.get(write)?.state === state);
  const deferred = withState("deferred").length;
  if (deferred > 0)
    warn("out-of-time", `time ran out with ${deferred} names to go; the next pass carries on`);
  const written = writes.flatMap((write) =>
    write.reports.map((change) => asEnded(change, outcomes.get(write))),
  );
  const changes = [...written, ...plan.notes].sort(byRecord);
  return {
    report: {
      name,
      id,
      private: observed.private,
      ...((observed.created || observed.missing) && { created: true }),
      changes,
      unchanged,
      ...(held && { held }),
      ...(balanced && { balanced }),
    },
    problems,
    applied: withState("applied").flatMap((write) => write.reports),
    written: withState("applied").flatMap((write) => write.changes),
    raced: withState("raced").length > 0,
  };
}

function asEnded(change: RecordChange, outcome: Outcome | undefined): RecordChange {
  switch (outcome?.state) {
    case "failed":
      return { ...change, action: "failed", reason: outcome.reason };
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
  const done = earlier.applied.filter((change) => change.action !== "skip" && change.action !== "held");
  const nowUnchanged = done.filter((change) => change.after && !reported.has(keyOf(change))).length;
  const changes = [...done, ...last.report.changes].sort(byRecord);
  const unchanged = Math.max(0, last.report.unchanged - nowUnchanged);
  const applied = [...earlier.applied, ...last.applied];
  const report = { ...last.report, changes, unchanged };
  return withChecks({ ...last, applied, report }, earlier.report.healthChecks);
}

/** Adds to the result's counts of health checks, and to its problems. */
export function withChecks(
  result: ZoneResult,
  more: Partial<CheckCounts> = {},
  problems: Problem[] = [],
): ZoneResult {
  const sum = (action: keyof CheckCounts): number =>
    (result.report.healthChecks?.[action] ?? 0) + (more[action] ?? 0);
  const healthChecks = { create: sum("create"), update: sum("update"), delete: sum("delete") };
  return {
    ...result,
    problems: [...result.problems, ...problems],
    report: { ...result.report, ...(Object.values(healthChecks).some(Boolean) && { healthChecks }) },
  };
}
