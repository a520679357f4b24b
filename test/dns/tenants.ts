// Short forms for the tests of what objects may publish.
import { contentDigest, markerName, markerSet } from "../../lib/dns/model/marker.ts";
import { rank, tagsOfOrigins } from "../../lib/dns/model/origin.ts";
import { dnsEndpoint } from "../support/custom-objects.ts";
import { set, type World } from "../support/world.ts";

export const app = "app.example.com";
export const ingresses = "ingresses.networking.k8s.io";

/** `LEVEL CODE SOURCE` for each problem. */
export const told = ({ problems }) => problems.map(({ level, code, source }) => `${level} ${code} ${source}`);

export function endpoints(namespace: string, ...items: [name: string, type: string, ...targets: string[]][]) {
  const object = dnsEndpoint(
    items.map(([dnsName, recordType, ...targets]) => ({ dnsName, recordType, targets })),
  );
  return { ...object, metadata: { ...object.metadata, namespace } };
}

/** Puts one name's sets in the zone, as a kubecast without these rules wrote them for `objects`. */
export function published(
  world: World,
  resource: string,
  objects,
  name: string,
  byType: Record<string, string[]>,
) {
  const sets = Object.entries(byType).map(([type, values]) => set(name, type, values, { TTL: 300 }));
  const input = `objects ${resource} main`;
  const from = tagsOfOrigins(
    objects.map(({ metadata }) => ({
      rank: rank.object,
      input,
      tenant: metadata.namespace ?? "default",
      item: metadata.name,
    })),
  );
  const types = Object.fromEntries(sets.map((each) => [each.Type, contentDigest(each)]));
  const marker = markerSet(markerName("example.com", name, undefined), {
    owner: "prod",
    name,
    revision: 1,
    types,
    from,
  });
  for (const each of [...sets, marker]) world.route53.seed(world.zoneId, each);
}
