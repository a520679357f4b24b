// Plans a zone with the Route 53 checks that it needs, and makes those that are missing.

import { groupBy } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import type { Problem } from "../../util/problems.ts";
import type { CheckCounts } from "../model/report.ts";
import { setsOf } from "../plan/writes.ts";
import type { ZonePlan } from "../plan/zone.ts";
import type { ObservedZone } from "../zones/observe.ts";
import type { Checked, Health } from "./checked.ts";
import {
  type CheckApi,
  checkIdsIn,
  type ListedCheck,
  needsUpdate,
  type OwnCheck,
  ownChecks,
  referenceOf,
  scopeOf,
  settingsOf,
  subjectOf,
} from "./route53-checks.ts";

export interface CheckJob {
  owner: string;
  now: Date;
  dryRun: boolean;
  /** A share of the time that is left, from when it is called. */
  probing(): AbortSignal;
}

export interface Attached {
  plan: ZonePlan;
  /** The account's checks, with those just made. Absent if they could not be listed. */
  listed?: ListedCheck[];
  counts: CheckCounts;
  problems: Problem[];
}

interface Match {
  checked: Checked;
  /** A check of the right type. */
  fitting?: OwnCheck;
  /** One of another type, which serves until its successor exists. */
  outdated?: OwnCheck;
}

const mostReferences = 30;
/** After 50, Route 53 makes a check every two seconds. The zone's other changes do not wait for that. */
const patienceMs = 15_000;

const placeholderOf = (checked: Checked): string =>
  `new-${checked.check.protocol}-${subjectOf(checked).slice(0, 12)}`;

export async function planWithChecks(
  zone: ObservedZone,
  planWith: (health: Health) => ZonePlan,
  job: CheckJob,
): Promise<Attached> {
  const api = zone.zone.checks;
  const counts = { create: 0, update: 0, delete: 0 };
  let listed: ListedCheck[];
  try {
    listed = [...((await api?.list(job.probing())) ?? [])];
  } catch (error) {
    const unread = `Route 53's health checks could not be listed: ${messageOf(error)}`;
    const problems: Problem[] = [
      { level: "warning", code: "health-checks-unread", source: `zone ${zone.name}`, message: unread },
    ];
    return { plan: planWith(() => ({ healthy: true, unread })), counts, problems };
  }

  const scope = scopeOf(job.owner, zone.id ?? "");
  const attached = checkIdsIn(zone.listing ?? []);
  const bySubject = groupBy(ownChecks(scope, listed), (check) => check.subject);
  const matches = new Map<string, Match>();
  const matchOf = (checked: Checked): Match => {
    const match = matches.get(placeholderOf(checked)) ?? matchAmong(checked, bySubject, attached);
    matches.set(placeholderOf(checked), match);
    return match;
  };

  // A trial shows which checks would be attached, so that none is paid for a name that cannot be written.
  const trial = planWith((checked) => ({
    healthy: true,
    checkId: matchOf(checked).fitting?.Id ?? placeholderOf(checked),
  }));
  const written = checkIdsIn(trial.writes.flatMap((write) => setsOf(write, "CREATE")));
  const missing = [...matches].flatMap(([id, match]) =>
    written.has(id) && !attached.has(id) ? [match] : [],
  );
  const stale = [...matches.values()].filter(
    ({ checked, fitting }) => fitting && needsUpdate(fitting, settingsOf(checked)),
  );
  if (job.dryRun || !api || missing.length + stale.length === 0) {
    const planned = { ...counts, create: missing.length, update: stale.length };
    return { plan: trial, listed, counts: planned, problems: [] };
  }

  // A signal from `AbortSignal.timeout` that only `any` refers to can be collected before it fires.
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), patienceMs);
  const signal = AbortSignal.any([job.probing(), patience.signal]);
  const sending = { api, scope, signal, now: job.now, counts, listed, source: `zone ${zone.name}` };
  const problems = [...(await createAll(missing, sending)), ...(await updateAll(stale, sending))];
  clearTimeout(timer);
  const idOf = ({ fitting, outdated }: Match): string | undefined => (fitting ?? outdated)?.Id;
  const plan =
    missing.length > 0 ? planWith((checked) => ({ healthy: true, checkId: idOf(matchOf(checked)) })) : trial;
  return { plan, listed, counts, problems };
}

function matchAmong(checked: Checked, bySubject: Map<string, OwnCheck[]>, attached: Set<string>): Match {
  const own = bySubject.get(subjectOf(checked)) ?? [];
  const fits = (check: OwnCheck): boolean => check.HealthCheckConfig.Type === settingsOf(checked).Type;
  const inUse = own.filter(({ Id }) => attached.has(Id));
  return { checked, fitting: inUse.find(fits) ?? own.findLast(fits), outdated: inUse[0] };
}

interface Sending {
  api: CheckApi;
  scope: string;
  signal: AbortSignal;
  now: Date;
  source: string;
  /** Both are added to. */
  counts: CheckCounts;
  listed: ListedCheck[];
}

async function create(checked: Checked, { api, scope, signal, now }: Sending): Promise<ListedCheck> {
  for (let attempt = 0; attempt < mostReferences; attempt++) {
    const made = await api.create(referenceOf(scope, checked, now, attempt), settingsOf(checked), signal);
    if (made) return made;
  }
  throw new RangeError(
    `it has had ${mostReferences} checks within the hour; it gets the next one after that`,
  );
}

/** Fills in each match's `fitting`. */
async function createAll(missing: Match[], sending: Sending): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const [done, match] of missing.entries()) {
    try {
      const made = await create(match.checked, sending);
      [match.fitting] = ownChecks(sending.scope, [made]);
      sending.listed.push(made);
      sending.counts.create++;
    } catch (error) {
      const kind = (error as Error).name;
      const concernsOne = kind === "InvalidInput" || kind === "RangeError";
      const left = concernsOne ? [match] : missing.slice(done);
      if (sending.signal.aborted) {
        const message = `time ran out with ${left.length} health checks to create; the next pass carries on`;
        return [...problems, { level: "warning", code: "out-of-time", source: sending.source, message }];
      }
      const atQuota = kind === "TooManyHealthChecks";
      // Letting go of an outdated check makes room for its successor.
      if (atQuota) for (const each of left) each.outdated = undefined;
      const reason = atQuota
        ? "the account is at its quota of health checks; ask AWS for more, or use `by: function`"
        : messageOf(error);
      for (const [source, own] of groupBy(left, ({ checked }) => checked.name)) {
        const targets = own.map(({ checked }) => checked.target).join(", ");
        const state = own.every(({ outdated }) => outdated)
          ? "keeps its old check"
          : "is published unchecked";
        problems.push({
          level: "error",
          code: "health-check-unwritten",
          source,
          message: `${targets} ${state}: ${reason}`,
        });
      }
      if (!concernsOne) break;
    }
  }
  return problems;
}

async function updateAll(stale: Match[], { api, signal, counts, source }: Sending): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const [done, { checked, fitting }] of stale.entries()) {
    try {
      await api.update(fitting as OwnCheck, settingsOf(checked), signal);
      counts.update++;
    } catch (error) {
      if (signal.aborted) {
        const message = `time ran out with ${stale.length - done} health checks to update; the next pass carries on`;
        return [...problems, { level: "warning", code: "out-of-time", source, message }];
      }
      const raced = (error as Error).name === "HealthCheckVersionMismatch";
      const what = raced
        ? "changed after it was listed; the next pass looks again"
        : `could not be updated: ${messageOf(error)}`;
      const message = `the health check of ${checked.target} ${what}`;
      problems.push({
        level: raced ? "warning" : "error",
        code: "health-check-unwritten",
        source: checked.name,
        message,
      });
    }
  }
  return problems;
}
