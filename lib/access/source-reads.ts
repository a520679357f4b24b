import type { SourceConfig } from "../config/schema/source.ts";
import { sourceKinds } from "../dns/sources/kinds.ts";
import type { Index } from "../dns/sources/source.ts";
import type { Note, Reads } from "./reads.ts";
import { type RbacResource, rbacResource } from "./resource-names.ts";

type Namespaces = readonly (string | undefined)[];
const everywhere: Namespaces = [undefined];

/** What one entry of `dns.sources` lists, and what its objects can make it look up. */
export function sourceReads(source: SourceConfig, allClusters: readonly string[]): Reads {
  const kind = sourceKinds[source.kind];
  const clusters = source.clusters ?? allClusters;
  const because = `source ${source.kind}`;
  const lists: [name: string, Namespaces][] = kind.resources.map((name) => [
    name,
    source.namespaces ?? everywhere,
  ]);
  const notes: Note[] = [];
  for (const index of kind.indexes.filter((each) => mayLookUp(source, each))) {
    const namespaces = namespacesOf(source, index);
    lists.push([index.resource, namespaces ?? everywhere]);
    if (namespaces) continue;
    const text =
      `${because}: a route may name a Gateway in any namespace, so Gateways are granted in all; ` +
      "to narrow that, list them under gateways as NAMESPACE/NAME or NAMESPACE/*";
    notes.push({ clusters, text });
  }
  const reads = lists.flatMap(([name, namespaces]) => {
    const { group, resource } = rbacResource(name) as RbacResource;
    return clusters.flatMap((cluster) =>
      namespaces.map((namespace) => ({ cluster, group, resource, namespace, because })),
    );
  });
  return { reads, notes };
}

/** Only headless Services have their slices read, and only they and NodePorts lead to pods and nodes. */
function mayLookUp({ serviceTypes }: SourceConfig, { resource }: Index): boolean {
  if (!serviceTypes || serviceTypes.includes("ClusterIP")) return true;
  return serviceTypes.includes("NodePort") && !resource.startsWith("endpointslices.");
}

/** Undefined where objects of the entry's namespaces can point into any other. */
function namespacesOf({ namespaces, gateways }: SourceConfig, index: Index): Namespaces | undefined {
  if (!namespaces || index.clusterScoped) return everywhere;
  if (!index.resource.startsWith("gateways.")) return namespaces;
  if (!gateways?.every((name) => name.includes("/"))) return undefined;
  return gateways.map((name) => name.slice(0, name.indexOf("/")));
}
