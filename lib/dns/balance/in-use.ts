import { groupBy } from "../../util/collections.ts";
import { isInnerName } from "../model/inner-names.ts";
import { normalizeName } from "../model/names.ts";
import { type RecordSet, targetOf } from "../model/record-set.ts";
import type { NamePlan } from "../plan/name-plan.ts";

/** The inner names that some host still leads to once `plans` are carried out. */
export function innerNamesInUse(
  zone: string,
  listing: readonly RecordSet[],
  plans: readonly NamePlan[],
): Set<string> {
  const edits = plans.flatMap((plan) => plan.edits);
  const removed = new Set(edits.map((edit) => edit.remove));
  const after = [
    ...listing.filter((set) => !removed.has(set)),
    ...edits.flatMap((edit) => edit.create ?? []),
  ];
  const pointers = groupBy(
    after.filter((set) => isInnerName(zone, targetOf(set) ?? "")),
    (set) => normalizeName(set.Name),
  );
  const staying = new Set(plans.map((plan) => plan.state.name));
  const reached = new Set(
    [...pointers.keys()].filter((name) => !isInnerName(zone, name) || staying.has(name)),
  );
  // A set's iterator also visits what is added on the way.
  for (const name of reached) for (const set of pointers.get(name) ?? []) reached.add(targetOf(set) ?? "");
  return reached;
}
