import { groupBy, sortedUnique } from "../../util/collections.ts";
import { contentDigest } from "../model/marker.ts";
import { isWithin, normalizeName } from "../model/names.ts";
import { tagsOfOrigins } from "../model/origin.ts";
import { type NameState, readOwnership } from "../model/ownership.ts";
import { clash } from "../model/record-set.ts";
import type { UnknownInput, WantedInZone } from "../model/wanted.ts";
import { describe, type Edit, type NamePlan } from "../plan/name-plan.ts";
import { assemble, type RecordsPlan } from "../plan/records.ts";
import { chooseAliases } from "../wanted/aliases.ts";
import { admits } from "../wanted/assign-zones.ts";
import { resolveClaims, type WantedSet } from "../wanted/resolve-claims.ts";
import { type Judging, judge } from "./judge.ts";

export interface AdoptionInputs extends Omit<Judging, "ownership" | "unheard"> {
  owner: string;
  wanted: WantedInZone;
}

/** Writes only markers. An adoption is reported as an `update`. */
export function planAdoption(inputs: AdoptionInputs): RecordsPlan {
  const { zone, owner, wanted } = inputs;
  const listing = zone.listing ?? [];
  const ownership = readOwnership(zone.name, owner, listing);
  const { sets } = resolveClaims(zone.name, chooseAliases(zone, wanted.claims, ownership));
  const unknowns = wanted.unknowns.filter((unknownInput) => admits(zone, unknownInput.zones));
  const judging = { ...inputs, ownership, unheard: unknowns.find(isUnheard) };

  const naming = groupBy(
    unknowns.flatMap((unknownInput) => (unknownInput.names ?? []).map((name) => ({ name, unknownInput }))),
    ({ name }) => name,
  );
  const wide = unknowns.filter((unknownInput) => unknownInput.domains);
  const unknownsAt = (name: string): UnknownInput[] => [
    ...(naming.get(name) ?? []).map(({ unknownInput }) => unknownInput),
    ...wide.filter(({ domains }) => domains?.some((domain) => isWithin(name, domain))),
  ];

  const plans = sortedUnique(listing.map((set) => normalizeName(set.Name))).map((name) =>
    planName(ownership.at(name), sets.get(name) ?? [], unknownsAt(name), judging),
  );
  return { ...assemble(owner, plans), problems: [] };
}

/** An object that only waits for an address has told us its names; any other unknown input may hide some. */
function isUnheard(unknownInput: UnknownInput): boolean {
  return !(unknownInput.level === "warning" && unknownInput.confined);
}

function planName(
  state: NameState,
  wanted: readonly WantedSet[],
  unknowns: readonly UnknownInput[],
  judging: Judging,
): NamePlan {
  const plan: NamePlan = { state, edits: [], notes: [], unchanged: state.owned.length };
  const awaited = unknowns.some((unknownInput) => !isUnheard(unknownInput));
  for (const set of state.foreign) {
    const verdict = judge(set, { wanted, awaited }, judging);
    if (!verdict) continue;
    const wanting = wanted.filter((each) => clash(each.set, set));
    const sources = sortedUnique(wanting.flatMap((each) => each.sources));
    const action = verdict.action === "adopt" ? "update" : verdict.action;
    const change = describe(action, { before: set }, sources, verdict.reason);
    if (verdict.action !== "adopt") {
      plan.notes.push(change);
      continue;
    }
    const at = judging.ownership.markerNameOf(set);
    const feeding = wanted.filter(
      (each) => each.set.SetIdentifier === set.SetIdentifier || clash(each.set, set),
    );
    const from = sortedUnique([
      ...tagsOfOrigins(feeding.flatMap((each) => each.origins)),
      // An input that cannot be heard may have fed this set, whose values must then stay.
      ...unknowns.flatMap(({ fed, alongWith }) => (alongWith ? [...fed, alongWith] : fed)),
      ...(state.holdings.find((holding) => holding.at === at)?.marker.from ?? []),
    ]);
    const edit: Edit = { at, type: set.Type, digest: contentDigest(set), stamp: { from }, change };
    plan.edits.push(edit);
  }
  return plan;
}
