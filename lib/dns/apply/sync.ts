import type { DnsConfig } from "../../config/schema/dns.ts";
import type { Problem } from "../../util/problems.ts";
import { type BalanceRules, checkedAmong } from "../balance/hosts.ts";
import { type Checked, checkedKey, checkerOf, type Health } from "../health/checked.ts";
import type { ProbeJob } from "../health/judge-by-probes.ts";
import { planWithChecks } from "../health/route53-attach.ts";
import { healthChecksIn, mayUseRoute53Checks } from "../health/route53-in-config.ts";
import { detachedBy, sweepChecks } from "../health/route53-sweep.ts";
import { combine, type Wanted } from "../model/wanted.ts";
import { planZone, type ZonePlan } from "../plan/zone.ts";
import { delegationsIn } from "../wanted/delegate.ts";
import type { RecordInputs } from "../wanted/read-records.ts";
import { readWanted } from "../wanted/read-wanted.ts";
import type { FoundZone, ObservedZone } from "../zones/observe.ts";
import type { Zone } from "../zones/zone.ts";
import { type Sending, syncZone, unreadZone, withChecks, type ZoneResult } from "./sync-zone.ts";

export interface DnsJob extends Sending {
  owner: string;
  config: DnsConfig;
  balancing: BalanceRules;
  /** Every configured zone. */
  found: readonly FoundZone[];
  /** Those to sync. */
  observed: readonly ObservedZone[];
  inputs: RecordInputs;
  approve: readonly string[];
  /** From before the clusters are read. */
  now: Date;
  clock(): Date;
  store: ProbeJob["store"];
  /** For probes and health checks: a share of the time that is left, which leaves room to write. */
  probing(): AbortSignal;
}

export interface DnsResult {
  zones: Map<Zone, ZoneResult>;
  /** What belongs to no one zone. */
  problems: Problem[];
  /** The digests in `approve` that matched held deletions. */
  approved: string[];
}

/** The DNS half of a pass, from observed zones on. */
export async function syncDns(job: DnsJob): Promise<DnsResult> {
  const { owner, config, found, balancing, approve, now } = job;
  const { wantedIn, problems } = await readWanted(config, job.inputs, found);
  const readBy = job.clock();
  const probed = await probe(job, wantedIn);
  const usesChecks = mayUseRoute53Checks(config);
  const approved: string[] = [];

  // A parent waits for a child that it is about to delegate.
  const syncs = new Map<Zone, Promise<ZoneResult>>();
  function syncOnce(zone: ObservedZone): Promise<ZoneResult> {
    const result = syncs.get(zone.zone) ?? sync(zone);
    syncs.set(zone.zone, result);
    return result;
  }
  const changesOf = async (zone: ObservedZone) => (await syncOnce(zone)).report.changes;

  async function sync(zone: ObservedZone): Promise<ZoneResult> {
    const { listing } = zone;
    if (!listing) return unreadZone(zone);
    const delegations = await delegationsIn(zone, {
      owner,
      found,
      observed: job.observed,
      wantedIn,
      changesOf,
    });
    problems.push(...delegations.problems);
    const inputs = {
      zone,
      listing,
      wanted: combine([wantedIn(zone.zone), delegations]),
      owner,
      rules: config,
      balancing,
      approve,
      now,
      readBy,
    };
    const planWith = (byRoute53?: Health): ZonePlan =>
      planZone({
        ...inputs,
        health: (checked) =>
          byRoute53 && checkerOf(checked) === "route53"
            ? byRoute53(checked)
            : { healthy: !probed.unhealthy.has(checkedKey(checked)) },
      });
    const checks = usesChecks ? await planWithChecks(zone, planWith, job) : undefined;
    const plan = checks?.plan ?? planWith();
    if (plan.approved) approved.push(plan.approved);
    const result = withChecks(await syncZone(zone, plan, job), checks?.counts, checks?.problems);

    // A config that has just lost its last `healthCheck` still has checks to delete.
    if (!checks?.listed && detachedBy(zone, plan).length === 0) return result;
    const swept = await sweepChecks(zone, plan, checks?.listed, job);
    return withChecks(result, { delete: swept.deleted }, swept.problems);
  }

  const results = job.observed.map(
    async (zone): Promise<[Zone, ZoneResult]> => [zone.zone, await syncOnce(zone)],
  );
  return {
    zones: new Map(await Promise.all(results)),
    problems: [...problems, ...probed.problems],
    approved,
  };
}

/** Once for all zones, since a target may be in several. */
async function probe(
  job: DnsJob,
  wantedIn: (zone: Zone) => Omit<Wanted, "problems">,
): Promise<{ unhealthy: Set<string>; problems: Problem[] }> {
  const read = healthChecksIn(job.config).length > 0 ? job.observed.filter(({ listing }) => listing) : [];
  const targetsIn = (zones: readonly FoundZone[]): Checked[] =>
    zones
      .flatMap(({ zone }) => checkedAmong(wantedIn(zone).claims, job.balancing))
      .filter((checked) => checkerOf(checked) === "function");
  const targets = targetsIn(read);
  if (targets.length === 0) return { unhealthy: new Set(), problems: [] };
  // The counts are shared with the passes over the other zones.
  const others = job.found.filter(({ zone }) => !read.some((each) => each.zone === zone));
  const elsewhere = new Set(targetsIn(others).map(checkedKey));
  const sawAll = read.every(({ zone }) => wantedIn(zone).doubts.length === 0);
  const { judgeByProbes } = await import("../health/judge-by-probes.ts");
  return judgeByProbes(targets, { ...job, mayForget: (key) => sawAll && !elsewhere.has(key) });
}
