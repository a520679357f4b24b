import type { BalanceConfig, Placement } from "../../config/schema/balance.ts";
import type { Config } from "../../config/schema/config.ts";
import type { HealthCheckConfig } from "../../config/schema/health.ts";
import { compareText, groupBy, sortedUnique } from "../../util/collections.ts";
import type { Checked } from "../health/checked.ts";
import { checkedIn } from "../health/checked-records.ts";
import { isAddress, targetOf, valuesOf } from "../model/record-set.ts";
import type { Claim } from "../model/wanted.ts";
import { byPrecedence } from "../wanted/resolve-claims.ts";

export interface BalanceRules {
  entries: readonly BalanceConfig[];
  clusters: Record<string, Placement>;
}

export function balanceRulesOf({ dns, clusters }: Config): BalanceRules {
  return { entries: dns?.balance ?? [], clusters };
}

/** What one cluster gives to a host. */
export interface Member extends Placement {
  cluster: string;
  weight: number;
  /** Addresses, or else one host name. */
  targets: string[];
  claims: Claim[];
}

export interface Host {
  name: string;
  entry: BalanceConfig;
  /** The namespace whose objects are balanced, and the age of its oldest. */
  tenant: string;
  createdAt?: string;
  check?: HealthCheckConfig;
  members: Member[];
}

/** Such a name is refused as an ordinary claim; a tree would make it pass for our own. */
const reservedLabel = /(^|\.)(_kubecast|kubecast-lb)\./;
const defaultWeight = 120;
/** Static IPs and fixed values count as one more cluster. */
const noCluster = "(static)";

/** The exact entry, else the one with the longest domain. */
function entryFor(name: string, entries: readonly BalanceConfig[]): BalanceConfig | undefined {
  const covering = entries.filter(({ host }) => host.startsWith("*.") && name.endsWith(host.slice(1)));
  return (
    entries.find(({ host }) => host === name) ?? covering.sort((a, b) => b.host.length - a.host.length)[0]
  );
}

/** Takes out the claims that balanced hosts are made of. Those of a losing namespace stay, to be reported. */
export function gatherHosts(claims: readonly Claim[], rules: BalanceRules): { hosts: Host[]; rest: Claim[] } {
  if (rules.entries.length === 0) return { hosts: [], rest: [...claims] };
  const candidates = claims.filter(({ set }) => isAddress(set) && set.SetIdentifier === undefined);
  const taken = new Set<Claim>();
  const hosts = [...groupBy(candidates, (claim) => claim.name)].flatMap(([name, rivals]): Host[] => {
    const entry = entryFor(name, rules.entries);
    if (!entry || reservedLabel.test(name)) return [];
    const { origin, createdAt } = rivals.sort(byPrecedence)[0] as Claim;
    const winners = rivals.filter(
      (each) => each.origin.rank === origin.rank && each.origin.tenant === origin.tenant,
    );
    for (const claim of winners) taken.add(claim);
    const members = [...groupBy(winners, (claim) => claim.cluster ?? noCluster)]
      .sort(([a], [b]) => compareText(a, b))
      .map(([cluster, own]) => memberOf(cluster, own, placementOf(cluster, entry, rules)));
    return [
      {
        name,
        entry,
        tenant: origin.tenant,
        createdAt,
        check: winners[0]?.check ?? entry.healthCheck,
        members,
      },
    ];
  });
  return { hosts, rest: claims.filter((claim) => !taken.has(claim)) };
}

export function placementOf(cluster: string, entry: BalanceConfig, rules: BalanceRules): Placement {
  return { ...rules.clusters[cluster], ...entry.clusters[cluster] };
}

function memberOf(cluster: string, own: Claim[], { weight, geo, region, failover }: Placement): Member {
  const plain = own.filter(({ set }) => targetOf(set) === undefined);
  const hostname = own.map(({ set }) => targetOf(set))[0] ?? "";
  const claims = plain.length > 0 ? plain : own.filter(({ set }) => targetOf(set) === hostname);
  const targets = plain.length > 0 ? sortedUnique(plain.flatMap(({ set }) => valuesOf(set))) : [hostname];
  return { cluster, weight: weight ?? defaultWeight, geo, region, failover, targets, claims };
}

export function checkedOf({ name, check, members }: Host): Checked[] {
  const targets = sortedUnique(members.flatMap((member) => (member.weight > 0 ? member.targets : [])));
  return check ? targets.map((target) => ({ name, target, check })) : [];
}

/** Everything in one zone whose health must be known before it is planned. */
export function checkedAmong(claims: readonly Claim[], rules: BalanceRules): Checked[] {
  const { hosts, rest } = gatherHosts(claims, rules);
  return [...hosts.flatMap(checkedOf), ...rest.flatMap(checkedIn)];
}
