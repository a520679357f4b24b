// The clusters and settings that a day begins with.
import { named, zoneName } from "../cluster.ts";
import type { Day } from "./day.ts";
import { Site } from "./site.ts";

/** What a story needs. The seed decides the rest. */
export interface Needs {
  clusters?: 1 | 2;
  zones?: number;
  /** The source lists its namespaces. */
  listed?: boolean;
  loosened?: boolean;
  /** The service accounts may read `kube-system`. */
  grant?: boolean;
  files?: boolean;
  probes?: boolean;
  /** The number of apps in the namespace `shop`. */
  shop?: number;
}

export const times = <Made>(length: number, make: (index: number) => Made): Made[] =>
  Array.from({ length }, (_, index) => make(index));

export function buildEstate(day: Day, needs: Needs): void {
  const { chance, pick, below } = day.random;
  const { clusters = pick([1, 2]), listed = chance(0.5), grant = chance(0.5), shop = 7 + below(3) } = needs;
  const zones = times(needs.zones ?? pick([1, 2]), (index) => (index ? `example-${index}.org` : zoneName));
  for (const zone of zones.slice(1)) day.world.route53.addZone(zone);
  const sites = ["paris", "ohio"].slice(0, clusters).map((name) => new Site(name, grant));
  day.edit({
    clusters: Object.fromEntries(sites.map((site) => [site.uid, site])),
    store: "s3://prod",
    zones,
    namespaces: listed ? ["shop", "blog", "docs", "common"] : undefined,
    className: "nginx",
    // A list of namespaces cannot name those of previews.
    loosened: needs.loosened ?? (listed || chance(0.3)),
    roles: ["edge"],
    probes: needs.probes ?? chance(0.2),
    texts: [],
    template: (needs.files ?? chance(0.4)) ? "shop.hbs" : undefined,
    deleteAfter: pick(["0s", "30s", "2m"]),
  });
  const appsIn = (namespace: string, count: number) =>
    times(count, (index) => day.newApp(namespace, { zone: zones[index % 2] ?? zoneName }));
  for (const site of sites) {
    // Nodes come first, so they are a cluster's oldest objects.
    const nodes = [...times(3 + below(4), () => day.newNode()), day.newNode("db")];
    const own =
      site === sites[0]
        ? [...appsIn("shop", shop), ...appsIn("blog", 4), day.newApp("docs", { names: 2 + below(2) })]
        : appsIn("common", 4);
    day.change(site, { nodes, apps: [...own, { ...day.newApp("common"), hosts: [named("both")] }] });
  }
}
