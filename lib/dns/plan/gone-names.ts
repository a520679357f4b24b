import type { NameCounts } from "../model/marker.ts";
import type { NameState } from "../model/ownership.ts";
import type { RecordChange } from "../model/report.ts";
import type { UnknownInput } from "../model/wanted.ts";
import type { Departures, Hold } from "./deletion-guard.ts";
import { describe, type Edit, keptFor, type NamePlan, type PlanContext } from "./name-plan.ts";
import { forgetMissing, retire } from "./retire.ts";
import { stopCountdowns } from "./wanted-name.ts";

/** The clusters were read between `now` and `readBy`. A wait ends by the first, and begins at the second. */
interface Timing {
  now: Date;
  readBy: Date;
  deleteAfter: number;
}

export interface DeletionRules extends Timing {
  /** Tells this zone's and owner's digests from all others. */
  scope: string;
  unguarded: ReadonlySet<string>;
  hold?: Hold;
}

/** Plans the owner's names that nothing wants. `staying` are its other names. */
export function planGoneNames(
  gone: readonly NameState[],
  staying: readonly NameState[],
  context: PlanContext,
  rules: DeletionRules,
): { plans: NamePlan[]; departures: Departures } {
  const { unknowns, policy } = context;
  const isGuarded = (state: NameState): boolean =>
    state.owned.length > 0 &&
    !state.holdings.every(({ marker }) => marker.from.some((tag) => rules.unguarded.has(tag)));
  const plans: NamePlan[] = [];
  const leaving: NameState[] = [];
  let unsure = 0;
  for (const state of gone) {
    const markers = state.holdings.map((holding) => holding.marker);
    const naming = unknowns.naming(state.name);
    const wanting = naming ?? markers.flatMap(unknowns.feeding)[0];
    const unknownInput = wanting ?? markers.map(unknowns.covering).find(Boolean);
    if (unknownInput && !wanting && isGuarded(state)) unsure++;
    if (unknownInput) plans.push(keep(state, unknownInput, naming !== undefined));
    else if (policy === "sync") leaving.push(state);
    else plans.push(only(state, [], noteEach(state, "skip", `no longer wanted; the policy is ${policy}`)));
  }

  const owned = [...gone, ...staying].filter((state) => state.owned.length > 0);
  const counts = { owned: owned.length, guarded: owned.filter(isGuarded).length };
  const countsThen = (state: NameState): NameCounts | undefined => state.holdings[0]?.marker.heldAmong;
  const departures = {
    scope: rules.scope,
    leaving: leaving.filter(isGuarded).map((state) => state.name),
    unsure,
    ...counts,
    heldAmong: leaving.flatMap((state) => countsThen(state) ?? []),
  };
  const { hold } = rules;
  for (const state of leaving) {
    const caught = hold !== undefined && isGuarded(state);
    plans.push(
      caught && hold.approved
        ? remove(state)
        : leave(state, rules, caught ? { reason: hold.reason, counts } : undefined),
    );
  }
  return { plans, departures };
}

/** An inner name that no host leads to answers nobody, so no guard or unknown input keeps it; only caches need the wait. */
export function planUnusedName(state: NameState, timing: Timing): NamePlan {
  return leave(state, timing, undefined);
}

function only(state: NameState, edits: Edit[], notes: RecordChange[]): NamePlan {
  return { state, edits, notes, unchanged: 0 };
}

function noteEach(state: NameState, action: RecordChange["action"], reason: string): RecordChange[] {
  return state.owned.map(({ set }) => describe(action, { before: set }, [], reason));
}

function keep(state: NameState, unknownInput: UnknownInput, exists: boolean): NamePlan {
  const notes = state.owned.map(({ set }) => keptFor(unknownInput, { before: set }));
  return only(state, exists ? stopCountdowns(state, [], "its object is back") : [], notes);
}

function remove(state: NameState): NamePlan {
  const forgotten = state.holdings.flatMap((holding) => forgetMissing(state, holding));
  return only(state, [...state.owned.map(retire), ...forgotten], []);
}

/** Deletes the name if it is due and not held; otherwise sees that its markers say since when it is gone. */
function leave(
  state: NameState,
  { now, readBy, deleteAfter }: Timing,
  held: { reason: string; counts: NameCounts } | undefined,
): NamePlan {
  // Rounding up never shortens the wait.
  const thisSecond = Math.ceil(readBy.getTime() / 1000);
  const since = Math.max(...state.owned.map(({ holding }) => holding.marker.goneSince ?? thisSecond));
  const dueAt = since * 1000 + deleteAfter;
  const due = deleteAfter === 0 || now.getTime() >= dueAt;
  if (state.owned.length === 0 || (due && !held)) return remove(state);

  const reason =
    held?.reason ?? `no longer wanted; it will be deleted after ${new Date(dueAt).toISOString()}`;
  const edits: Edit[] = [];
  const notes: RecordChange[] = [];
  for (const { set, holding } of state.owned) {
    const { at, marker } = holding;
    const change = {
      ...describe(held ? "held" : "delete-later", { before: set }, [], reason),
      ...(!held && { deleteAt: new Date(dueAt).toISOString() }),
    };
    const stamp = { from: marker.from, goneSince: marker.goneSince ?? thisSecond, heldAmong: held?.counts };
    if (marker.goneSince !== undefined && (!held || marker.heldAmong)) notes.push(change);
    else edits.push({ at, type: set.Type, digest: marker.types[set.Type], stamp, change });
  }
  return only(state, edits, notes);
}
