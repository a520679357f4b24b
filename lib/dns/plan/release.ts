import { sortedUnique } from "../../util/collections.ts";
import { treeKey } from "../model/inner-names.ts";
import { type NameState, readOwnership } from "../model/ownership.ts";
import type { ObservedZone } from "../zones/observe.ts";
import { describe, type Edit, type NamePlan } from "./name-plan.ts";
import { assemble, type RecordsPlan } from "./records.ts";
import { forgetMissing } from "./retire.ts";

export interface ReleaseRules {
  /** Normalised. */
  names: readonly string[] | "all";
  /** The next owner. Without one, the records are nobody's. */
  to?: string;
}

export interface ReleasePlan extends RecordsPlan {
  /** The health checks that the released sets use. */
  checks: string[];
}

/** Writes only markers. A balanced host's inner names go with it, also where it went before them. */
export function planRelease(zone: ObservedZone, owner: string, { names, to }: ReleaseRules): ReleasePlan {
  const ownership = readOwnership(zone.name, owner, zone.listing ?? []);
  const trees = names === "all" ? undefined : new Set(names.map(treeKey));
  const states = sortedUnique(ownership.ownedNames)
    .filter((name) => trees?.has(treeKey(name)) ?? true)
    .map(ownership.at);
  const checks = states.flatMap(({ owned }) => owned.flatMap(({ set }) => set.HealthCheckId ?? []));
  const plans = states.map((state) => planName(state, to));
  return { ...assemble(owner, plans), problems: [], checks: sortedUnique(checks) };
}

function planName(state: NameState, to: string | undefined): NamePlan {
  const edits = state.owned.map(({ set, holding: { at, marker } }): Edit => {
    const change = describe("release", { before: set }, [], to && `to owner ${to}`);
    if (!to) return { at, type: set.Type, change };
    // All else stays, so that an edit is still known for one, and a held deletion is still held.
    const { from, goneSince, heldAmong, types } = marker;
    return {
      at,
      type: set.Type,
      digest: types[set.Type],
      stamp: { from, goneSince, heldAmong, owner: to },
      change,
    };
  });
  const missing = state.holdings.flatMap((holding) => forgetMissing(state, holding));
  return { state, edits: [...edits, ...missing], notes: [], unchanged: 0 };
}
