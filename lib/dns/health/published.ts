import { groupBy } from "../../util/collections.ts";
import { treeKey } from "../model/inner-names.ts";
import { normalizeName } from "../model/names.ts";
import { isAddress, type RecordSet, targetOf, valuesOf } from "../model/record-set.ts";
import type { Checked } from "./checked.ts";

/** Finds the sets by which a name, or its tree, already answers with a target. Few passes ask, so it indexes late. */
export function publishedIn(listing: readonly RecordSet[]): (checked: Checked) => RecordSet[] {
  let byTree: Map<string, RecordSet[]> | undefined;
  return ({ name, target }) => {
    byTree ??= groupBy(listing.filter(isAddress), (set) => treeKey(normalizeName(set.Name)));
    const sets = byTree.get(treeKey(name)) ?? [];
    return sets.filter((set) => targetOf(set) === target || valuesOf(set).includes(target));
  };
}
