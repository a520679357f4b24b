import { groupBy } from "../../util/collections.ts";
import type { Step } from "../../util/steps.ts";
import { type Marker, markerSet } from "../model/marker.ts";
import { type RecordSet, valuesOf } from "../model/record-set.ts";
import type { RecordChange } from "../model/report.ts";
import type { Edit, NamePlan } from "./name-plan.ts";

/** No UPSERT: it has no condition, and would overwrite what was written after we looked. */
export interface Change {
  Action: "CREATE" | "DELETE";
  ResourceRecordSet: RecordSet;
}

/** Changes that go in one batch or not at all: a name's sets, with the swap of their markers. */
export interface Write {
  name: string;
  changes: Change[];
  reports: RecordChange[];
}

export interface RecordStep extends Step, Write {
  /** Why it will not be sent. */
  refused?: { state: "failed" | "held"; reason: string };
}

export interface Size {
  elements: number;
  characters: number;
}

export function sizeOf(changes: readonly Change[]): Size {
  const size = { elements: 0, characters: 0 };
  for (const { ResourceRecordSet: set } of changes) {
    const values = valuesOf(set);
    size.elements += Math.max(1, values.length);
    for (const value of values) size.characters += value.length;
  }
  return size;
}

export function fitsBatch({ elements, characters }: Size): boolean {
  return elements <= 1000 && characters <= 32_000;
}

export function setsOf(write: Write, action: Change["Action"]): RecordSet[] {
  return write.changes.filter((change) => change.Action === action).map((change) => change.ResourceRecordSet);
}

/** One write for the name or, where that is too large for a batch, one for each type. */
export function writesOf(owner: string, plan: NamePlan): Write[] {
  if (plan.edits.length === 0) return [];
  const whole = sequence(owner, plan, [plan.edits]);
  // A CNAME and the types that it replaces cannot be changed apart.
  const inseparable = plan.edits.some((edit) => edit.type === "CNAME");
  if (inseparable || whole.every((write) => fitsBatch(sizeOf(write.changes)))) return whole;
  const creationsFirst = plan.edits.toSorted((a, b) => Number(!a.create) - Number(!b.create));
  return sequence(owner, plan, [...groupBy(creationsFirst, (edit) => edit.type).values()]);
}

/** Each step swaps the markers that the step before it left. */
function sequence(owner: string, { state }: NamePlan, steps: readonly Edit[][]): Write[] {
  const markers = new Map<string, { marker: Marker; listed: RecordSet }>(
    state.holdings.map((holding) => [holding.at, holding]),
  );
  return steps.map((edits) => {
    const deletes = edits.flatMap((edit) => edit.remove ?? []);
    const creates = edits.flatMap((edit) => edit.create ?? []);
    for (const [at, own] of groupBy(edits, (edit) => edit.at)) {
      const before = markers.get(at);
      const marker = nextMarker(
        before?.marker ?? { owner, name: state.name, revision: 0, types: {}, from: [] },
        own,
      );
      if (before) deletes.push(before.listed);
      markers.delete(at);
      if (Object.keys(marker.types).length === 0) continue;
      const listed = markerSet(at, marker);
      creates.push(listed);
      markers.set(at, { marker, listed });
    }
    const changes = [
      ...deletes.map((set): Change => ({ Action: "DELETE", ResourceRecordSet: set })),
      ...creates.map((set): Change => ({ Action: "CREATE", ResourceRecordSet: set })),
    ];
    return { name: state.name, changes, reports: edits.map((edit) => edit.change) };
  });
}

function nextMarker(before: Marker, edits: readonly Edit[]): Marker {
  const types = { ...before.types };
  for (const { type, digest } of edits) {
    if (digest === undefined) delete types[type];
    else types[type] = digest;
  }
  const stamp = edits.find((edit) => edit.stamp)?.stamp;
  return {
    ...before,
    ...(stamp && { goneSince: undefined, leaving: undefined, heldAmong: undefined, ...stamp }),
    types,
    revision: before.revision + 1,
  };
}
