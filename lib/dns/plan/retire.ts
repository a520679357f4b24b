import type { Holding, NameState, OwnedSet } from "../model/ownership.ts";
import { describe, type Edit } from "./name-plan.ts";

/** Deletes a set that is no longer wanted, or gives it up if its content is no longer ours. */
export function retire({ set, holding, edited }: OwnedSet): Edit {
  const edit = { at: holding.at, type: set.Type };
  const reason = "no longer wanted, but someone edited it, so it stays";
  return edited
    ? { ...edit, change: describe("release", { before: set }, [], reason) }
    : { ...edit, remove: set, change: describe("delete", { before: set }, [], "no longer wanted") };
}

/** Drops from a marker the types whose sets someone else has deleted, unless they are still wanted. */
export function forgetMissing(
  state: NameState,
  holding: Holding,
  wantedTypes: readonly string[] = [],
): Edit[] {
  const present = state.owned.filter((owned) => owned.holding === holding).map(({ set }) => set.Type);
  const reason = "no longer wanted, and already deleted by someone else";
  return Object.keys(holding.marker.types)
    .filter((type) => !present.includes(type) && !wantedTypes.includes(type))
    .map((type) => ({
      at: holding.at,
      type,
      change: { action: "release", name: state.name, type, sources: [], reason },
    }));
}
