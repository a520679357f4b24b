import { groupBy, sortedUnique } from "../../util/collections.ts";
import { sha256 } from "../../util/digest.ts";
import type { NameCounts } from "../model/marker.ts";
import type { ZoneReport } from "../model/report.ts";

export interface Departures extends NameCounts {
  /** Tells this zone's and owner's digests from all others. */
  scope: string;
  /** Guarded names that are no longer wanted, due or still waiting. */
  leaving: readonly string[];
  /** Names that seem to be gone too, but that an unread input keeps for now. */
  unsure: number;
  /** For each departure that was held before, the counts of that time. New names must not dilute a hold. */
  heldAmong?: readonly NameCounts[];
}

/** The guard's verdict on a zone's departures. Once approved, they go without waiting. */
export type Hold = NonNullable<ZoneReport["held"]> & { approved: boolean };

const fewestHeld = 5;

export function guardDeletions(
  departures: Departures,
  maxDeletePercent: number,
  approve: readonly string[] = [],
): Hold | undefined {
  const { scope, leaving, unsure, heldAmong = [] } = departures;
  const earlierHolds = [...groupBy(heldAmong, ({ owned, guarded }) => `${owned} ${guarded}`).values()];
  const reason = [
    reasonToHold(leaving.length + unsure, departures, maxDeletePercent),
    ...earlierHolds.map((hold) =>
      reasonToHold(hold.length + unsure, hold[0] as NameCounts, maxDeletePercent),
    ),
  ].find(Boolean);
  if (leaving.length === 0 || !reason) return undefined;
  const names = sortedUnique(leaving);
  const digest = sha256([scope, ...names].join("\n")).slice(0, 12);
  return { digest, names, reason, approved: approve.includes(digest) };
}

function reasonToHold(
  count: number,
  { owned, guarded }: NameCounts,
  maxDeletePercent: number,
): string | undefined {
  if (count >= 2 && count >= owned) return `all ${count} of this owner's names are no longer wanted`;
  if (count < fewestHeld || count * 100 <= maxDeletePercent * guarded) return undefined;
  return `${count} of ${guarded} names are no longer wanted, over maxDeletePercent (${maxDeletePercent})`;
}

export function stillHeld(hold: Hold | undefined): ZoneReport["held"] {
  return hold && !hold.approved ? { digest: hold.digest, names: hold.names, reason: hold.reason } : undefined;
}
