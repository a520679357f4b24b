// Judges what a template's queries gave, against what they gave when its file was last written.

import { type History, isLarge, livePeaks, type Size, type Tally, withPeak } from "./history.ts";
import type { Holding } from "./inputs.ts";

export interface SeenTemplate {
  digest: string;
  /** For each kind, the number of objects that each query gave. */
  results: Map<string, number[]>;
}

const shortLived = /^(pods|endpoints|endpointslices|replicasets|jobs|events|leases)$/;

/** Whether objects of the kind outlive a rollout. */
export const isLongLived = (plural: string): boolean => !shortLived.test(plural);

export function judgeTemplate(
  before: History,
  { digest, results }: SeenTemplate,
  { subject, maxDeletePercent, now }: { subject: string; maxDeletePercent: number; now: Date },
  holds: Holding,
): Pick<History, "template" | "tallies" | "held"> {
  const queries: Record<string, Size> = {};
  const tallies: Record<string, Tally> = {};
  const isEdited = before.template !== undefined && before.template.digest !== digest;
  const isEmpty = [...results.values()].flat().every((count) => count === 0);
  for (const [kind, counts] of results) {
    const empty = counts.filter((count) => count === 0).length;
    queries[kind] = [counts.length - empty, empty];
    const [hadResults = 0, wasEmpty = 0] = before.template?.queries[kind] ?? [];
    const typo = `its template changed, and a query for ${kind} that had results has none; check its namespace and selector`;
    if (
      isEdited &&
      empty > wasEmpty &&
      counts.length - empty < hadResults &&
      holds({ subject, reason: typo }, digest)
    )
      return before;

    // Nodes come and go with the load.
    if (!isLongLived(kind) || kind === "nodes") continue;
    const count = counts.reduce((sum, each) => sum + each, 0);
    const earlier = before.tallies?.[kind];
    const [had = count] = earlier?.size ?? [];
    const peaks = count < had ? withPeak(earlier, [had, had], now) : livePeaks(earlier, now);
    const most = Math.max(had, peaks[0]?.[1][0] ?? 0);
    // A restore that is only partial lifts no hold.
    const isLost =
      count < had &&
      (before.held === kind ||
        (isEmpty && had >= 2 && maxDeletePercent < 100) ||
        isLarge([most - count, most - count], most, maxDeletePercent));
    const reason = `it would lose ${most - count} of its ${most} ${kind}, over maxDeletePercent (${maxDeletePercent})`;
    const lasting = `it would have fewer than the ${had} ${kind} that it had when it was held`;
    if (isLost && holds({ subject, reason: before.held === kind ? lasting : reason }, kind, String(had)))
      return { ...before, held: kind };
    tallies[kind] = { size: [count, count], peaks: isLost ? [] : peaks };
  }
  return { template: { digest, queries }, tallies, held: undefined };
}
