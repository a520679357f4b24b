import type { BalanceConfig } from "../../config/schema/balance.ts";
import { placeOf } from "../../config/schema/places.ts";
import type { SetOptions } from "../../config/schema/routing.ts";
import { compareText, groupBy, sortedUnique } from "../../util/collections.ts";
import type { Member } from "./hosts.ts";

/** The clusters that share one kind of client by weight. */
export interface Group {
  label: string;
  /** Absent on the only group of a host without geography, which the default location serves. */
  routing?: SetOptions;
  members: Member[];
}

export interface Grouping {
  groups: Group[];
  /** The group that answers for the default location. */
  fallback?: Group;
  warning?: string;
}

function grouped(
  members: Member[],
  labelOf: (member: Member) => string,
  route: (label: string) => SetOptions,
): Group[] {
  return [...groupBy(members, labelOf)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([label, own]) => ({ label, routing: route(label), members: own }));
}

/** `members` is not empty. */
export function groupMembers(members: Member[], { routing, defaultGeo }: BalanceConfig): Grouping {
  if (routing === "failover") {
    const roleOf = (member: Member): string => member.failover ?? "primary";
    const alone = new Set(members.map(roleOf)).size === 1;
    const route = (role: string): SetOptions => ({
      failover: alone || role === "primary" ? "primary" : "secondary",
    });
    return { groups: grouped(members, roleOf, route) };
  }
  if (routing === "latency") {
    // Every cluster has a region, by the config's check. Static addresses join the first.
    const [first = "us-east-1"] = sortedUnique(members.flatMap((member) => member.region ?? []));
    return {
      groups: grouped(
        members,
        (member) => member.region ?? first,
        (region) => ({ region }),
      ),
    };
  }

  const geos = routing === "geo" ? sortedUnique(members.flatMap((member) => member.geo ?? [])) : [];
  const unplaced = members.some((member) => !member.geo);
  const home = geos.find((geo) => geo === defaultGeo) ?? (unplaced ? undefined : geos[0]);
  const labelOf = (member: Member): string => (geos.length > 0 ? (member.geo ?? home) : undefined) ?? "any";
  const groups = grouped(members, labelOf, (geo) => ({ geolocation: placeOf(geo) })).map((group) =>
    group.label === "any" ? { ...group, routing: undefined } : group,
  );
  const fallback = groups.find((group) => group.label === (home ?? "any"));
  if (!home || home === defaultGeo || (!defaultGeo && geos.length === 1)) return { groups, fallback };
  const why = defaultGeo ? `no cluster serves it in its defaultGeo, ${defaultGeo}` : "it has no defaultGeo";
  return { groups, fallback, warning: `${why}, so clients elsewhere go to ${home}` };
}
