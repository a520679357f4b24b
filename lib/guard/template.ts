// Judges what a template's queries gave, against what they gave when its file was last written.

import { type History, isLarge, livePeaks, type Size, withPeak } from "./history.ts";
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
  const kinds = [...results].map(([kind, counts]) => {
    const empty = counts.filter((each) => each === 0).length;
    const count = counts.reduce((sum, each) => sum + each, 0);
    const earlier = before.tallies?.[kind];
    const [had = count] = earlier?.size ?? [];
    const peaks = count < had ? withPeak(earlier, [had, had], now) : livePeaks(earlier, now);
    return {
      kind,
      queries: [counts.length - empty, empty] as Size,
      count,
      had,
      peaks,
      most: Math.max(had, peaks[0]?.[1][0] ?? 0),
    };
  });

  const mistyped = kinds.find(({ kind, queries: [withResults, empty] }) => {
    const [hadResults = 0, wasEmpty = 0] = before.template?.queries[kind] ?? [];
    return before.template?.digest !== digest && empty > wasEmpty && withResults < hadResults;
  });
  const typo = `its template changed, and a query for ${mistyped?.kind} that had results has none; check its namespace and selector`;
  if (mistyped && holds({ subject, reason: typo }, digest)) return before;

  // Nodes come and go with the load.
  const counted = kinds.filter(({ kind }) => isLongLived(kind) && kind !== "nodes");
  const isEmpty = kinds.every(({ count }) => count === 0) && maxDeletePercent < 100;
  const lost = counted.filter(
    ({ kind, count, had, most }) =>
      count < had &&
      // A restore that is only partial lifts no hold.
      (before.held?.split(" ").includes(kind) ||
        (isEmpty && had >= 2) ||
        isLarge([most - count, most - count], most, maxDeletePercent)),
  );
  const held = lost.map(({ kind }) => kind).join(" ");
  const reason = `it would lose ${lost.map(({ kind, count, most }) => `${most - count} of its ${most} ${kind}`).join(" and ")}`;
  // Approving an edit approves what it loses.
  if (held && !mistyped && holds({ subject, reason }, held, lost.map(({ had }) => had).join()))
    return { ...before, held };

  const tallies = counted.map(({ kind, count, peaks }) => [
    kind,
    { size: [count, count], peaks: held ? [] : peaks },
  ]);
  return {
    template: { digest, queries: Object.fromEntries(kinds.map(({ kind, queries }) => [kind, queries])) },
    tallies: Object.fromEntries(tallies),
    held: undefined,
  };
}
