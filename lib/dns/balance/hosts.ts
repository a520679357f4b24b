import type { BalanceConfig, Placement } from "../../config/schema/balance.ts";
import type { Config } from "../../config/schema/config.ts";
import type { HealthCheckConfig } from "../../config/schema/health.ts";
import { compareText, groupBy, sortedUnique } from "../../util/collections.ts";
import type { Problem } from "../../util/problems.ts";
import type { Checked } from "../health/checked.ts";
import { isInnerName } from "../model/inner-names.ts";
import { rank } from "../model/origin.ts";
import type { Ownership } from "../model/ownership.ts";
import { isAddress, sameSlot, targetOf, valuesOf } from "../model/record-set.ts";
import type { Claim, Wanted } from "../model/wanted.ts";
import type { ZoneIdentity } from "../wanted/assign-zones.ts";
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
export function entryFor(name: string, entries: readonly BalanceConfig[]): BalanceConfig | undefined {
  const covering = entries.filter(({ host }) => host.startsWith("*.") && name.endsWith(host.slice(1)));
  return (
    entries.find(({ host }) => host === name) ?? covering.sort((a, b) => b.host.length - a.host.length)[0]
  );
}

/** What one zone's hosts are gathered from. */
export interface Gathering {
  zone: ZoneIdentity;
  ownership: Ownership;
  wanted: Pick<Wanted, "unknowns">;
  claims: readonly Claim[];
  balancing: BalanceRules;
}

export interface Gathered {
  hosts: Host[];
  /** The claims of names that are not balanced, and those of a losing namespace, to be reported. */
  rest: Claim[];
  /** The entries that a name asks for, whether or not its tree can be built. */
  matched: BalanceConfig[];
  /** The claims that cannot stand beside another kind of routing. */
  refused: { claim: Claim; reason: string; level: Problem["level"] }[];
}

/** Takes out the claims that balanced hosts are made of. */
export function gatherHosts(from: Gathering): Gathered {
  const { claims, balancing: rules, ownership, zone } = from;
  const gathered: Gathered = { hosts: [], rest: [], matched: [], refused: [] };
  const candidates = rules.entries.length > 0 ? claims.filter(({ set }) => isAddress(set)) : [];
  const taken = new Set<Claim>();
  for (const [name, rivals] of groupBy(candidates, (claim) => claim.name)) {
    const entry = entryFor(name, rules.entries);
    if (!entry || reservedLabel.test(name)) continue;
    const { owned } = ownership.at(name);
    const hasTree = owned.some(({ set }) => isInnerName(zone.name, targetOf(set) ?? ""));
    const winners = winnersOf(rivals.filter((claim) => !isRouted(claim)));
    const [first] = winners;
    if (!first) continue;
    const parts = groupBy(winners, (claim) => claim.cluster ?? noCluster);
    // Taking a tree away from several clusters would change its answers.
    if (entry.host !== name && takesNoTraffic(first) && !(hasTree && parts.size > 1)) continue;
    gathered.matched.push(entry);

    const { origin, createdAt, check = entry.healthCheck } = first;
    const routed = rivals.filter(isRouted);
    const isLive = (claim: Claim): boolean => owned.some(({ set }) => sameSlot(set, claim.set));
    const holder = routed.find(
      (claim) => claim.origin.rank < origin.rank || (claim.origin.rank === origin.rank && isLive(claim)),
    );
    const reason = holder
      ? `the host cannot be balanced or drained while ${holder.source} has a set identifier; remove that`
      : "the host is balanced, so it takes no set identifier; remove that, and set weights in dns.balance";
    for (const claim of holder ? winners : routed) {
      // As in any clash, a stranger's object must not fail the pass.
      const isStranger =
        claim.origin.rank === rank.object && claim.origin.tenant !== (holder ?? first).origin.tenant;
      gathered.refused.push({ claim, reason, level: isStranger ? "warning" : "error" });
    }
    for (const claim of holder ? winners : [...winners, ...routed]) taken.add(claim);
    if (holder) continue;
    const members = [...parts]
      .sort(([a], [b]) => compareText(a, b))
      .map(([cluster, own]) => memberOf(cluster, own, placementOf(cluster, entry, rules)));
    gathered.hosts.push({ name, entry, tenant: origin.tenant, createdAt, check, members });
  }
  return { ...gathered, rest: claims.filter((claim) => !taken.has(claim)) };
}

const isRouted = ({ set }: Claim): boolean => set.SetIdentifier !== undefined;

/** Such a name proves or locates something, and is no place for clients. */
const takesNoTraffic = ({ name }: Claim): boolean => /(^|\.)_/.test(name);

function winnersOf(rivals: Claim[]): Claim[] {
  const { origin } = rivals.sort(byPrecedence)[0] ?? {};
  return rivals.filter((each) => each.origin.rank === origin?.rank && each.origin.tenant === origin.tenant);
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
