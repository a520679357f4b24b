// Deletes our checks once nothing uses them. Route 53 would delete one that is in use, so the care is all ours.

import { messageOf } from "../../util/errors.ts";
import type { Problem } from "../../util/problems.ts";
import type { Sending } from "../apply/sync-zone.ts";
import { setKey } from "../model/record-set.ts";
import { setsOf } from "../plan/writes.ts";
import type { ZonePlan } from "../plan/zone.ts";
import type { FoundZone, ObservedZone } from "../zones/observe.ts";
import { checkIdsIn, type ListedCheck, type OwnCheck, ownChecks, scopeOf } from "./route53-checks.ts";

export interface SweepJob extends Sending {
  owner: string;
  now: Date;
  found: readonly FoundZone[];
  observed: readonly ObservedZone[];
}

/** Twice the longest that a Lambda function runs: by then the pass that made a check has attached it or died. */
const graceMs = 30 * 60_000;
/** Route 53 slows down after so many, and a listing of the zones should not grow old meanwhile. */
const deletionsPerListing = 15;

/** The checks that the zone's sets use before the plan, and after it. */
function usage(
  { listing = [] }: ObservedZone,
  { writes }: ZonePlan,
): { before: Set<string>; after: Set<string> } {
  const before = checkIdsIn(listing);
  const removed = new Set(writes.flatMap((write) => setsOf(write, "DELETE")).map(setKey));
  const staying = listing.filter((set) => set.HealthCheckId && !removed.has(setKey(set)));
  return { before, after: checkIdsIn([...staying, ...writes.flatMap((write) => setsOf(write, "CREATE"))]) };
}

export function detachedBy(zone: ObservedZone, plan: ZonePlan): string[] {
  const { before, after } = usage(zone, plan);
  return [...before].filter((id) => !after.has(id));
}

function spareChecks(zone: ObservedZone, plan: ZonePlan, listed: ListedCheck[], job: SweepJob): OwnCheck[] {
  const { before, after } = usage(zone, plan);
  const own = ownChecks(scopeOf(job.owner, zone.id ?? ""), listed);
  const elsewhere = new Set([
    ...checkIdsIn(job.observed.flatMap((other) => (other === zone ? [] : (other.listing ?? [])))),
    ...listed.flatMap((check) => check.HealthCheckConfig.ChildHealthChecks ?? []),
  ]);
  const roleOf = (check: OwnCheck): string => `${check.subject} ${check.HealthCheckConfig.Type}`;
  const filled = new Set(own.filter(({ Id }) => before.has(Id) && after.has(Id)).map(roleOf));
  // One that we never saw attached may be an overlapping pass's, unless its twin has already won its place.
  const isDone = (check: OwnCheck): boolean =>
    before.has(check.Id) || filled.has(roleOf(check)) || job.now.getTime() > check.madeBefore + graceMs;
  return own.filter((check) => !after.has(check.Id) && !elsewhere.has(check.Id) && isDone(check));
}

/** Runs after the plan was sent, however that went. `known` is the account's checks, if they were listed. */
export async function sweepChecks(
  zone: ObservedZone,
  plan: ZonePlan,
  known: ListedCheck[] | undefined,
  job: SweepJob,
): Promise<{ deleted: number; problems: Problem[] }> {
  const api = zone.zone.checks;
  if (!api) return { deleted: 0, problems: [] };
  let left = detachedBy(zone, plan);
  let deleted = 0;
  try {
    left = spareChecks(zone, plan, known ?? (await api.list(job.signal)), job).map(({ Id }) => Id);
    if (job.dryRun) return { deleted: left.length, problems: [] };
    while (left.length > 0) {
      if (!job.hasTime()) throw new Error("time ran out");
      const used = await usedNow(job);
      left = left.filter((id) => !used.has(id));
      for (const id of left.slice(0, deletionsPerListing)) {
        await api.delete(id, job.signal);
        left.shift();
        deleted++;
      }
    }
    return { deleted, problems: [] };
  } catch (error) {
    const which = left.length > 0 ? ` (${left.join(", ")})` : "";
    const message = `unused health checks${which} were not deleted, and AWS bills them: ${messageOf(error)}`;
    return {
      deleted,
      problems: [{ level: "warning", code: "health-check-unused", source: `zone ${zone.name}`, message }],
    };
  }
}

/** In every configured zone, also one that this pass does not sync. */
async function usedNow({ found, signal }: SweepJob): Promise<Set<string>> {
  const hosted = found.filter(({ zone, missing }) => zone.checks && !missing);
  return checkIdsIn((await Promise.all(hosted.map(({ zone }) => zone.list(signal)))).flat());
}
