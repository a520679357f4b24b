import { dirname } from "node:path";
import { observeZone } from "../dns/zones/observe.ts";
import type { Budget } from "./budget.ts";
import { openInputs } from "./inputs.ts";
import { observeOutput, publishOutputs } from "./outputs.ts";
import type { PassOptions } from "./pass.ts";
import type { Progress } from "./progress.ts";
import type { Runtime } from "./runtime.ts";
import type { Selection } from "./select.ts";
import { observeState } from "./state/state.ts";

export interface Attempt {
  options: PassOptions;
  budget: Budget;
  observing: AbortSignal;
  progress: Progress;
  isLast: boolean;
}

/** Observes, reads and writes once, and adds what came of it to the attempt's progress. */
export async function attemptOnce(runtime: Runtime, selection: Selection, attempt: Attempt): Promise<void> {
  const { config, store } = runtime;
  const { options, budget, observing, progress } = attempt;
  const { dryRun = false, diffs = false } = options;

  options.onProgress?.("Reading the store and zones");
  // No cluster is read before every destination is observed. Each write is conditional on that observation,
  // so whatever we overwrite was written from a view older than ours.
  const keeping = { store, budget, now: runtime.now, dryRun, mayStartOver: !attempt.isLast };
  const [outputs, observed, dns] = await Promise.all([
    Promise.all(selection.outputs.map((output) => observeOutput(store, output, observing))),
    Promise.all(selection.zones.map((zone) => observeZone(zone, observing))),
    selection.zones.length > 0 ? import("./zones.ts") : undefined,
  ]);
  // State stands in for clusters, so it too must be no older than the destinations.
  const state = runtime.keepsState
    ? await observeState(config, selection, keeping, budget.observing())
    : undefined;
  options.onProgress?.("Reading clusters and comparing");
  const now = runtime.now();
  const inputs = openInputs(runtime, runtime.clusters.reader(budget.reading()), now, {
    state,
    logs: diffs ? progress.logs : undefined,
    budget,
  });
  const commands = { cwd: dirname(config.location), ...runtime.commands };

  const otherWork = dns?.publishZones(runtime, { found: selection.found, observed, inputs, now }, attempt);
  const [published] = await Promise.all([
    publishOutputs(outputs, {
      store,
      inputs,
      budget,
      now,
      dryRun,
      diffs,
      env: config.env,
      commands,
      otherWork,
    }),
    otherWork,
  ]);

  for (const result of published) progress.outputs.set(result.report.key, result);
  for (const pool of await inputs.poolsRead()) progress.pools.set(pool.name, pool);
  for (const slot of (await state?.finish()) ?? []) progress.state.set(slot.place.key, slot);
}
