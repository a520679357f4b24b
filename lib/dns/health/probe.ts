// The probe stage: the health of what is wanted, by our own probes, and Route 53's checks as they are.

import type { DnsConfig } from "../../config/schema/dns.ts";
import { messageOf } from "../../util/errors.ts";
import { type BalanceRules, checkedAmong } from "../balance/hosts.ts";
import type { WantedRecords } from "../wanted/read-wanted.ts";
import type { FoundZone, ObservedZone } from "../zones/observe.ts";
import type { Zone } from "../zones/zone.ts";
import { type Checked, checkedKey, checkerOf } from "./checked.ts";
import type { CountStep, ProbeJob, Verdicts } from "./judge-by-probes.ts";
import type { ListedCheck } from "./route53-checks.ts";
import { healthChecksIn, mayUseRoute53Checks } from "./route53-in-config.ts";

export interface HealthFacts extends Verdicts {
  step?: CountStep;
  /** Applies `step`. */
  count(): Promise<Verdicts>;
  /** The checks in each zone's account, or why they are unknown. Empty where the config can use none. */
  listed: Map<Zone, ListedCheck[] | string>;
}

export interface HealthJob extends ProbeJob {
  config: DnsConfig;
  balancing: BalanceRules;
  /** Every configured zone. */
  found: readonly FoundZone[];
  /** Those of this pass. */
  observed: readonly ObservedZone[];
}

export async function probeHealth(wanted: WantedRecords, job: HealthJob): Promise<HealthFacts> {
  const read = job.observed.filter(({ listing }) => listing);
  const probed = await probeTargets(read, wanted, job);
  const lists = (mayUseRoute53Checks(job.config) ? read : []).map(async ({ zone }) => {
    const unread = (error: unknown) => `Route 53's health checks could not be listed: ${messageOf(error)}`;
    return [zone, (await zone.checks?.list(job.probing()).catch(unread)) ?? []] as const;
  });
  return { ...probed, listed: new Map<Zone, ListedCheck[] | string>(await Promise.all(lists)) };
}

/** Once for all zones, since a target may be in several. */
async function probeTargets(
  read: readonly FoundZone[],
  { wantedIn }: WantedRecords,
  job: HealthJob,
): Promise<Omit<HealthFacts, "listed">> {
  const targetsIn = (zones: readonly FoundZone[]): Checked[] =>
    zones
      .flatMap(({ zone }) => checkedAmong(wantedIn(zone).claims, job.balancing))
      .filter((checked) => checkerOf(checked) === "function");
  const targets = healthChecksIn(job.config).length > 0 ? targetsIn(read) : [];
  if (targets.length === 0) {
    const none = { unhealthy: new Set<string>(), problems: [] };
    return { ...none, count: async () => none };
  }
  const others = job.found.filter(({ zone }) => !read.some((each) => each.zone === zone));
  const sawAll = read.every(({ zone }) => wantedIn(zone).unknowns.length === 0);
  const { judgeByProbes, storeCounts } = await import("./judge-by-probes.ts");
  const judged = await judgeByProbes(targets, sawAll ? targetsIn(others).map(checkedKey) : undefined, job);
  return { ...judged, count: async () => (judged.step ? storeCounts(judged.step, targets, job) : judged) };
}
