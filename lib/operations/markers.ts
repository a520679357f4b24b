// What adopt and release share: they change markers outside a pass, with its steps, batches and journal.

import { applyWrites } from "../dns/apply/batches.ts";
import { type ZoneResult, zoneResult } from "../dns/apply/result.ts";
import type { RecordsPlan } from "../dns/plan/records.ts";
import { stepsOf } from "../dns/plan/steps.ts";
import type { ObservedZone } from "../dns/zones/observe.ts";
import type { Budget } from "../pass/budget.ts";
import { journalChanges } from "../pass/journal.ts";
import type { Runtime } from "../pass/runtime.ts";
import type { Outcomes } from "../util/steps.ts";

export interface MarkerJob {
  runtime: Runtime;
  budget: Budget;
  options: { dryRun: boolean; onProgress?(step: string): void };
}

export async function changeMarkers(
  by: "adopt" | "release",
  zone: ObservedZone,
  records: RecordsPlan,
  { runtime, budget, options }: MarkerJob,
): Promise<ZoneResult> {
  const { hasTime, final: signal } = budget;
  const plan = await stepsOf({ ...zone, missing: false }, records, () => zone.zone.quota(signal));
  const outcomes: Outcomes = new Map();
  const { listing = [] } = zone;
  const { onProgress } = options;
  if (!options.dryRun)
    await applyWrites({
      zone: zone.zone,
      listing,
      writes: plan.records,
      outcomes,
      hasTime,
      signal,
      onProgress,
    });
  const result = zoneResult(zone, plan, outcomes);
  return {
    ...result,
    problems: [...result.problems, ...(await journalChanges(runtime, by, result, signal))],
  };
}
