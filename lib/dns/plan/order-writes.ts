import { groupBy } from "../../util/collections.ts";
import { isInSomeTree } from "../model/inner-names.ts";
import { normalizeName } from "../model/names.ts";
import { type RecordSet, targetOf } from "../model/record-set.ts";
import { joinInseparable } from "./join-writes.ts";
import { setsOf, type Write } from "./writes.ts";

export interface OrderedWrite extends Write {
  /** Positions of earlier writes without which this one would leave a name pointing at nothing. */
  needs: number[];
}

const ownSets = (write: Write, action: "CREATE" | "DELETE"): RecordSet[] =>
  setsOf(write, action).filter((set) => normalizeName(set.Name) === write.name);

/** Targets are created before what points at them, and deleted after it. `kept` are the sets that stay. */
export function orderWrites(writes: readonly Write[], kept: readonly RecordSet[] = []): OrderedWrite[] {
  const branchOf = branchesAmong([...kept, ...writes.flatMap((write) => ownSets(write, "CREATE"))]);
  const byName = groupBy(writes, (write) => write.name);
  const needs = new Map(writes.map((write): [Write, Write[]] => [write, []]));
  const brings = (write: Write, pointer: RecordSet): boolean => {
    const has = (action: "CREATE" | "DELETE"): boolean =>
      ownSets(write, action).some((set) => !pointer.AliasTarget || set.Type === pointer.Type);
    return has("CREATE") && !has("DELETE");
  };
  const takes = (write: Write, pointer: RecordSet): boolean =>
    !ownSets(write, "CREATE").some((set) => !pointer.AliasTarget || set.Type === pointer.Type) &&
    ownSets(write, "DELETE").length > 0;

  for (const write of writes) {
    const siblings = byName.get(write.name) ?? [];
    needs.get(write)?.push(...siblings.slice(0, siblings.indexOf(write)));
    const targets = (set: RecordSet): Write[] => byName.get(targetOf(set) ?? "") ?? [];
    for (const set of ownSets(write, "CREATE")) {
      needs.get(write)?.push(...targets(set).filter((target) => brings(target, set)));
      // A standby, or a branch that waited to be deleted, must lose its old addresses before clients come.
      needs.get(write)?.push(...branchOf(set).flatMap((name) => byName.get(name) ?? []));
    }
    for (const set of ownSets(write, "DELETE")) {
      for (const target of targets(set)) if (takes(target, set)) needs.get(target)?.push(write);
    }
  }

  const joined = joinInseparable(needs);
  const ordered: OrderedWrite[] = [];
  const positions = new Map<Write, number | undefined>();
  const place = (part: Write): number | undefined => {
    const write = joined.get(part) ?? part;
    if (positions.has(write)) return positions.get(write);
    // A joint write needs its own parts, which have no position.
    positions.set(write, undefined);
    const earlier = new Set((needs.get(write) ?? []).flatMap((other) => place(other) ?? []));
    positions.set(write, ordered.push({ ...write, needs: [...earlier] }) - 1);
    return positions.get(write);
  };
  for (const write of writes.toSorted((a, b) => urgency(a) - urgency(b))) place(write);
  return ordered;
}

/** For a set that points into a balanced host's tree, the inner names that it leads to. */
function branchesAmong(sets: readonly RecordSet[]): (pointer: RecordSet) => string[] {
  const leadsIn = (set: RecordSet): boolean => isInSomeTree(targetOf(set) ?? "");
  const pointers = groupBy(sets.filter(leadsIn), (set) => normalizeName(set.Name));
  return (pointer) => {
    const reached = new Set(leadsIn(pointer) ? [targetOf(pointer) ?? ""] : []);
    for (const name of reached) for (const set of pointers.get(name) ?? []) reached.add(targetOf(set) ?? "");
    return [...reached];
  };
}

/** When time runs out, a live name with a stale answer should not be what was left waiting. */
function urgency(write: Write): number {
  const [creates, deletes] = [ownSets(write, "CREATE").length > 0, ownSets(write, "DELETE").length > 0];
  return creates ? (deletes ? 0 : 1) : 2;
}
