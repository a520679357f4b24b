import type { RecordSet } from "./record-set.ts";

/** The set's routing policy, and the setting that it gives it. */
function routeOf(set: RecordSet): [policy: string, setting: string] {
  const words = (...parts: (string | number | undefined)[]): string =>
    parts.filter((part) => part !== undefined).join(" ");
  if (set.Weight !== undefined) return ["weight", String(set.Weight)];
  if (set.Region !== undefined) return ["latency", set.Region];
  if (set.Failover !== undefined) return ["failover", set.Failover];
  if (set.GeoLocation) {
    const { ContinentCode, CountryCode, SubdivisionCode } = set.GeoLocation;
    return [
      "geolocation",
      words(ContinentCode && `continent ${ContinentCode}`, CountryCode, SubdivisionCode),
    ];
  }
  if (set.GeoProximityLocation) {
    const { AWSRegion, LocalZoneGroup, Coordinates, Bias } = set.GeoProximityLocation;
    const point = Coordinates && `${Number(Coordinates.Latitude)},${Number(Coordinates.Longitude)}`;
    return ["geoproximity", words(AWSRegion, LocalZoneGroup, point, `bias ${Bias ?? 0}`)];
  }
  if (set.CidrRoutingConfig) {
    return ["cidr", words(set.CidrRoutingConfig.CollectionId, set.CidrRoutingConfig.LocationName)];
  }
  if (set.AZAffinity) return ["az-affinity", words(set.AZAffinity.LocationType, set.AZAffinity.LocationId)];
  if (set.MultiValueAnswer) return ["multivalue", ""];
  return [set.SetIdentifier === undefined ? "simple" : "routed", ""];
}

/** Goes into the digests that markers store, so its form must never change. */
export function routingKey(set: RecordSet): string {
  return [...routeOf(set), set.HealthCheckId ?? ""].join("|");
}

export function routingText(set: RecordSet): string {
  const route = set.SetIdentifier === undefined ? "" : routeOf(set).join(" ").trim();
  const check = set.HealthCheckId && `health check ${set.HealthCheckId}`;
  return [route, check].filter(Boolean).join(", ");
}

/** Why this set cannot join `count` others of its name and type, if it cannot. */
export function crowdFault(set: RecordSet, count: number): string | undefined {
  const limit = set.GeoProximityLocation ? 30 : 100;
  return count < limit ? undefined : `Route 53 takes ${limit} such sets for one name and type; use fewer`;
}

const oneSetForEachSetting = new Set(["latency", "failover", "geolocation"]);

/** Whether Route 53 refuses to hold these two sets of one name together. */
export function clash(a: RecordSet, b: RecordSet): boolean {
  if (a.Type !== b.Type) return a.Type === "CNAME" || b.Type === "CNAME";
  if (a.SetIdentifier === b.SetIdentifier) return true;
  const [policy, setting] = routeOf(a);
  const [otherPolicy, otherSetting] = routeOf(b);
  return policy !== otherPolicy || (oneSetForEachSetting.has(policy) && setting === otherSetting);
}
