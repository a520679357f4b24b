// The DNS half of an attempt. A pass without zones never loads it.

import { type DnsJob, type DnsResult, syncDns } from "../dns/apply/sync.ts";
import { afterAttempts } from "../dns/apply/sync-zone.ts";
import { balanceRulesOf } from "../dns/balance/hosts.ts";
import { LostRace } from "../util/errors.ts";
import type { Attempt } from "./attempt.ts";
import { journalChanges } from "./journal.ts";
import type { Runtime } from "./runtime.ts";

/** Syncs the observed zones, journals their changes, and adds both to the attempt's progress. */
export async function publishZones(
  runtime: Runtime,
  view: Pick<DnsJob, "found" | "observed" | "inputs" | "now">,
  { options, budget, progress }: Attempt,
): Promise<void> {
  const { config, store } = runtime;
  if (!config.dns || !config.owner) return;
  let result: DnsResult;
  try {
    result = await syncDns({
      ...view,
      owner: config.owner,
      config: config.dns,
      balancing: balanceRulesOf(config),
      approve: options.approve ?? [],
      clock: runtime.now,
      dryRun: options.dryRun ?? false,
      store,
      probing: budget.observing,
      hasTime: budget.hasTime,
      signal: budget.final,
      onProgress: options.onProgress,
    });
  } catch (error) {
    if (!(error instanceof LostRace)) throw error;
    progress.dnsRaced = true;
    progress.dnsProblems = [
      {
        level: "error",
        code: "state-not-stored",
        source: "dns",
        message: `no zone was synced: ${error.message}`,
      },
    ];
    return;
  }
  progress.dnsRaced = false;
  progress.dnsProblems = result.problems;
  progress.approved.push(...result.approved);
  const entries = [...result.zones.values()].map((zone) =>
    journalChanges(runtime, "sync", zone, budget.closing),
  );
  progress.journalProblems.push(...(await Promise.all(entries)).flat());
  for (const [zone, latest] of result.zones) {
    const earlier = progress.zones.get(zone);
    progress.zones.set(zone, earlier ? afterAttempts(earlier, latest) : latest);
  }
}
