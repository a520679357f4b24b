import { groupBy } from "../../util/collections.ts";
import { normalizeName } from "../model/names.ts";
import { type RecordSet, targetOf } from "../model/record-set.ts";
import { type Change, setsOf, type Write } from "./writes.ts";

/**
 * An alias that changes type with its target can go neither before nor after it, so writes that need each
 * other, however indirectly, become one.
 * Adds the joint writes to `needs`, and returns the joint write of each part.
 */
export function joinInseparable(needs: Map<Write, Write[]>): Map<Write, Write> {
  const joined = new Map<Write, Write>();
  for (const parts of circlesIn(needs)) {
    const joint = {
      name: parts[0].name,
      changes: jointChanges(parts),
      reports: parts.flatMap((part) => part.reports),
    };
    needs.set(
      joint,
      parts.flatMap((part) => needs.get(part) ?? []),
    );
    for (const part of parts) joined.set(part, joint);
  }
  return joined;
}

/** The strongly connected components of more than one write, by Tarjan's algorithm. */
function circlesIn(needs: ReadonlyMap<Write, Write[]>): [Write, ...Write[]][] {
  const circles: [Write, ...Write[]][] = [];
  const open: Write[] = [];
  const depths = new Map<Write, number>();
  const lowestFrom = (write: Write): number => {
    const known = depths.get(write);
    if (known !== undefined) return known;
    const depth = open.push(write) - 1;
    depths.set(write, depth);
    const lowest = (needs.get(write) ?? []).reduce((low, other) => Math.min(low, lowestFrom(other)), depth);
    if (lowest < depth) return lowest;
    const closed = open.splice(depth);
    for (const each of closed) depths.set(each, Number.POSITIVE_INFINITY);
    if (closed.length > 1) circles.push([write, ...closed.slice(1)]);
    return depth;
  };
  for (const write of needs.keys()) lowestFrom(write);
  return circles;
}

function jointChanges(parts: readonly Write[]): Change[] {
  const changes = (Action: Change["Action"]): Change[] =>
    targetsFirst(parts.flatMap((part) => setsOf(part, Action))).map((set) => ({
      Action,
      ResourceRecordSet: set,
    }));
  return [...changes("DELETE").reverse(), ...changes("CREATE")];
}

function targetsFirst(sets: readonly RecordSet[]): RecordSet[] {
  const byName = groupBy(sets, (set) => normalizeName(set.Name));
  const ordered: RecordSet[] = [];
  const visit = (name: string): void => {
    const here = byName.get(name) ?? [];
    byName.delete(name);
    for (const set of here) if (set.AliasTarget) visit(targetOf(set) ?? "");
    ordered.push(...here);
  };
  for (const name of byName.keys()) visit(name);
  return ordered;
}
