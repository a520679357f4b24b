// The Route 53 health checks that a zone's records need, and those that they no longer do.

import { groupBy, sortedUnique } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import { type Problem, warning } from "../../util/problems.ts";
import type { Step } from "../../util/steps.ts";
import { type Checked, checkedKey } from "../health/checked.ts";
import {
  type CheckSettings,
  checkIdsIn,
  type ListedCheck,
  needsUpdate,
  type OwnCheck,
  ownChecks,
  referenceOf,
  scopeOf,
  settingsOf,
  subjectOf,
} from "../health/route53-checks.ts";
import { setKey } from "../model/record-set.ts";
import { type ObservedZone, zoneStepId } from "../zones/observe.ts";
import { type Change, type RecordStep, setsOf } from "./writes.ts";

interface CheckTarget extends Step {
  name: string;
  target: string;
  settings: CheckSettings;
}

export interface CreateCheck extends CheckTarget {
  /** Stands for its id in the planned records. */
  placeholder: string;
  /** Its caller reference, but for the attempt's number. */
  reference: string;
  /** One of another type, which serves until this one exists. */
  outdated?: string;
}

export interface UpdateCheck extends CheckTarget {
  listed: ListedCheck;
}

export interface DeleteCheck extends Step {
  checkId: string;
}

export interface CheckSteps {
  create: CreateCheck[];
  update: UpdateCheck[];
  delete: DeleteCheck[];
}

/** By placeholder: the id to attach in its place, or none. */
export type CheckIds = ReadonlyMap<string, string | undefined>;

interface Match {
  checked: Checked;
  /** A check of the right type. */
  fitting?: OwnCheck;
  outdated?: OwnCheck;
}

export interface CheckPlanner {
  /** The id of the check that a target has, or a placeholder. */
  idOf(checked: Checked): string | undefined;
  /** After the records are planned, so that no check is paid for a name that cannot be written. */
  stepsFor(records: readonly RecordStep[]): Omit<CheckSteps, "delete">;
}

/** Twice the longest that a Lambda function runs: by then the pass that made a check has attached it or died. */
const graceMs = 30 * 60_000;

export function checkPlanner(
  zone: ObservedZone,
  listed: readonly ListedCheck[],
  { owner, now, checkIds }: { owner: string; now: Date; checkIds?: CheckIds },
): CheckPlanner {
  const scope = scopeOf(owner, zone.id ?? "");
  const attached = checkIdsIn(zone.listing ?? []);
  const bySubject = groupBy(ownChecks(scope, listed), (check) => check.subject);
  const matches = new Map<string, Match>();
  const targetOf = (checked: Checked): CheckTarget => ({
    id: `${zoneStepId(zone)}: check ${checkedKey(checked)}`,
    needs: [],
    name: checked.name,
    target: checked.target,
    settings: settingsOf(checked),
  });

  return {
    idOf(checked) {
      const placeholder = `new-${checked.check.protocol}-${subjectOf(checked).slice(0, 12)}`;
      const match = matches.get(placeholder) ?? matchAmong(checked, bySubject, attached);
      matches.set(placeholder, match);
      if (match.fitting) return match.fitting.Id;
      return checkIds?.has(placeholder) ? checkIds.get(placeholder) : placeholder;
    },
    stepsFor(records) {
      const users = stepsByCheck(records, "CREATE");
      const create = [...matches].flatMap(([placeholder, { checked, outdated }]): CreateCheck[] => {
        const using = attached.has(placeholder) ? undefined : users.get(placeholder);
        if (!using) return [];
        const reference = referenceOf(scope, checked, now);
        const needs = sortedUnique(
          using.flatMap((step) => step.needs.filter((id) => id.startsWith("state "))),
        );
        const step = { ...targetOf(checked), needs, placeholder, reference, outdated: outdated?.Id };
        for (const each of using) each.needs.push(step.id);
        return [step];
      });
      const update = [...matches.values()].flatMap(({ checked, fitting }) =>
        fitting && needsUpdate(fitting, settingsOf(checked)) ? { ...targetOf(checked), listed: fitting } : [],
      );
      return { create, update };
    },
  };
}

function matchAmong(checked: Checked, bySubject: Map<string, OwnCheck[]>, attached: Set<string>): Match {
  const own = bySubject.get(subjectOf(checked)) ?? [];
  const fits = (check: OwnCheck): boolean => check.HealthCheckConfig.Type === settingsOf(checked).Type;
  const inUse = own.filter(({ Id }) => attached.has(Id));
  return { checked, fitting: inUse.find(fits) ?? own.findLast(fits), outdated: inUse[0] };
}

function stepsByCheck(records: readonly RecordStep[], action: Change["Action"]): Map<string, RecordStep[]> {
  const uses = records.flatMap((step) => [...checkIdsIn(setsOf(step, action))].map((id) => ({ id, step })));
  return new Map([...groupBy(uses, ({ id }) => id)].map(([id, own]) => [id, own.map(({ step }) => step)]));
}

/** The checks that the zone's sets use before the plan, and after it. */
function usage(
  { listing = [] }: ObservedZone,
  records: readonly RecordStep[],
): Record<"before" | "after", Set<string>> {
  const removed = new Set(records.flatMap((step) => setsOf(step, "DELETE")).map(setKey));
  const staying = listing.filter((set) => set.HealthCheckId && !removed.has(setKey(set)));
  const after = checkIdsIn([...staying, ...records.flatMap((step) => setsOf(step, "CREATE"))]);
  return { before: checkIdsIn(listing), after };
}

export function detachedBy(zone: ObservedZone, records: readonly RecordStep[]): string[] {
  const { before, after } = usage(zone, records);
  return [...before].filter((id) => !after.has(id));
}

/** Ours that nothing uses after the plan. Route 53 would delete one that is in use, so the care is all ours. */
export function spareChecks(
  zone: ObservedZone,
  records: readonly RecordStep[],
  listed: readonly ListedCheck[],
  { owner, now, observed }: { owner: string; now: Date; observed: readonly ObservedZone[] },
): DeleteCheck[] {
  const { before, after } = usage(zone, records);
  const own = ownChecks(scopeOf(owner, zone.id ?? ""), listed);
  const elsewhere = new Set([
    ...checkIdsIn(observed.flatMap((other) => (other === zone ? [] : (other.listing ?? [])))),
    ...listed.flatMap((check) => check.HealthCheckConfig.ChildHealthChecks ?? []),
  ]);
  const roleOf = (check: OwnCheck): string => `${check.subject} ${check.HealthCheckConfig.Type}`;
  const filled = new Set(own.filter(({ Id }) => before.has(Id) && after.has(Id)).map(roleOf));
  // One that we never saw attached may be an overlapping pass's, unless its twin has already won its place.
  const isDone = (check: OwnCheck): boolean =>
    before.has(check.Id) || filled.has(roleOf(check)) || now.getTime() > check.madeBefore + graceMs;
  const detaching = stepsByCheck(records, "DELETE");
  return own
    .filter((check) => !after.has(check.Id) && !elsewhere.has(check.Id) && isDone(check))
    .map(({ Id }) => ({
      id: `${zoneStepId(zone)}: check ${Id}`,
      needs: (detaching.get(Id) ?? []).map((step) => step.id),
      checkId: Id,
    }));
}

export function undeletedChecks(zone: string, ids: readonly string[], error: unknown): Problem {
  const which = ids.length > 0 ? ` (${ids.join(", ")})` : "";
  const message = `unused health checks${which} were not deleted, and AWS bills them: ${messageOf(error)}`;
  return warning("health-check-unused", `zone ${zone}`, message);
}
