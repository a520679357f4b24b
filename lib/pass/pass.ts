import { createMissingZones } from "../dns/apply/create-zones.ts";
import type { Problem } from "../util/problems.ts";
import { attemptOnce } from "./attempt.ts";
import { type Budget, budgetUntil } from "./budget.ts";
import { hasWritten, noProgress } from "./progress.ts";
import type { Report } from "./report.ts";
import type { Runtime } from "./runtime.ts";
import { type Scope, select } from "./select.ts";
import { findStop } from "./state/pause.ts";
import { stateFindings } from "./state/state.ts";
import { summarize } from "./summarize.ts";

export interface PassOptions extends Scope {
  dryRun?: boolean;
  approve?: readonly string[];
  diffs?: boolean;
  /** Epoch milliseconds by which the pass has returned. */
  deadline?: number;
  /** Ends reading and begins no more writes; one that is under way is finished. */
  stop?: AbortSignal;
  /** Told of each step as it begins, in words for a person. */
  onProgress?(step: string): void;
}

const mostAttempts = 4;

/** Observe destinations, read clusters, plan, apply, report. Throws only `ConfigError`. */
export function runPass(runtime: Runtime, options: PassOptions = {}): Promise<Report> {
  const budget = budgetUntil(options.deadline, options.stop);
  return passWithin(budget, runtime, options).finally(budget.release);
}

async function passWithin(budget: Budget, runtime: Runtime, options: PassOptions): Promise<Report> {
  const { approve = [] } = options;
  const startedAt = runtime.now();
  const progress = noProgress();

  let observing = budget.observing();
  const lookForStop = () =>
    runtime.keepsState ? findStop(runtime.store, options.dryRun ?? false, observing) : undefined;
  let [open, stop] = await Promise.all([select(runtime, options, observing), lookForStop()]);
  let dryRun = options.dryRun || stop !== undefined;
  // A store that hangs has used the share up.
  if (stop) observing = budget.observing();
  if (!dryRun && open.zones.some((zone) => zone.missing)) {
    open = { ...open, ...(await createMissingZones(open, observing)) };
    observing = budget.observing();
  }
  for (let attempt = 1; attempt <= mostAttempts; attempt++) {
    await attemptOnce(runtime, open, {
      options: { ...options, dryRun },
      budget,
      observing,
      progress,
      isLast: attempt === mostAttempts,
    });
    open = {
      ...open,
      outputs: open.outputs.filter(([key]) => progress.outputs.get(key)?.raced),
      zones: open.zones.filter(({ zone }) => progress.dnsRaced || progress.zones.get(zone)?.raced),
    };
    if (open.outputs.length + open.zones.length === 0 || !budget.hasTime()) break;
    observing = budget.observing();
    if (dryRun) continue;
    stop = await lookForStop();
    // One report cannot hold both what was written and what would be.
    if (stop && hasWritten(progress)) break;
    dryRun = stop !== undefined;
  }

  const unmatched = approve.filter((digest) => !progress.approved.includes(digest));
  const results = [...progress.outputs.values(), ...progress.zones.values()];
  const { unread, problems: stateProblems } = stateFindings([...progress.state.values()]);
  return summarize({
    dryRun,
    paused: stop?.paused,
    startedAt,
    store: runtime.store.location,
    outputs: [...progress.outputs.values()].map((result) => result.report),
    zones: [...progress.zones.values()].map((result) => result.report),
    pools: [...progress.pools.values()],
    unread,
    logged: progress.logs,
    problems: [
      ...(stop ? [stop.problem] : []),
      ...progress.journalProblems,
      ...stateProblems,
      ...progress.dnsProblems,
      ...results.flatMap((result) => result.problems),
      ...unmatched.map(
        (digest): Problem => ({
          level: "warning",
          code: "approval-unmatched",
          source: `approve ${digest}`,
          message: "no held deletions have this digest",
        }),
      ),
    ],
  });
}
