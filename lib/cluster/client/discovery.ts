import { messageOf } from "../../util/errors.ts";
import {
  apiPath,
  apiVersionOf,
  findResource,
  type GroupVersion,
  mayBeIn,
  type NamedResource,
} from "../resources.ts";
import type { Resource } from "../types.ts";
import { parseJson } from "./http.ts";
import { ApiError, type Transport } from "./transport.ts";

export interface Catalog {
  /** In the server's order of preference. */
  resources: NamedResource[];
  /** Groups whose resources are not known for certain. */
  failed: (GroupVersion & { reason: string })[];
}

interface AggregatedVersion {
  version: string;
  freshness?: string;
  resources?: {
    resource: string;
    responseKind?: { kind: string };
    scope: string;
    singularResource?: string;
    shortNames?: string[];
  }[];
}

interface Root {
  kind?: string;
  items?: { metadata?: { name?: string }; versions?: AggregatedVersion[] }[];
  versions?: string[];
  groups?: { name: string; versions: { version: string }[]; preferredVersion?: { version: string } }[];
}

interface ResourceList {
  resources?: {
    name: string;
    kind: string;
    namespaced: boolean;
    singularName?: string;
    shortNames?: string[];
  }[];
}

const aggregated = (version: string) =>
  `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`;
const accept = `${aggregated("v2")},${aggregated("v2beta1")},application/json`;

export async function discover(transport: Transport, signal: AbortSignal): Promise<Catalog> {
  const roots = ["/api", "/apis"].map(async (path) => {
    const { body } = await transport.request({ path, accept }, signal).catch((error) => {
      throw new Error(`discovery failed: ${messageOf(error)}`);
    });
    const root = parseJson<Root>(body);
    // Every server has groups at both roots, so none is a broken answer and not an empty cluster.
    if (root?.kind === "APIGroupDiscoveryList" && root.items?.length) {
      return root.items.flatMap(({ metadata, versions }) =>
        (versions ?? []).map((version) => fromAggregated(metadata?.name ?? "", version)),
      );
    }
    const groups = root ? groupVersions(root) : [];
    if (groups.length === 0) throw new Error(`discovery failed: ${path} is not a Kubernetes API`);
    return Promise.all(groups.map((group) => discoverGroup(transport, group, signal)));
  });
  const parts = (await Promise.all(roots)).flat();
  return { resources: parts.flatMap((part) => part.resources), failed: parts.flatMap((part) => part.failed) };
}

/** Undefined only where the resource is certainly absent; throws where a failed group may hold it. */
export function lookUp(catalog: Catalog, name: string): Resource | undefined {
  const resource = findResource(catalog.resources, name);
  const doubt = resource ? undefined : catalog.failed.find((group) => mayBeIn(group, name));
  if (doubt)
    throw new Error(
      `cannot tell whether ${name} is served: discovery of ${apiVersionOf(doubt)} ${doubt.reason}`,
    );
  return resource;
}

/** A server that is starting lists its custom resources late. A gateway that hides `/readyz` says nothing. */
export async function requireReady(transport: Transport, name: string, signal: AbortSignal): Promise<void> {
  try {
    await transport.request({ path: "/readyz", accept: "*/*" }, signal, 0);
  } catch (error) {
    if (error instanceof ApiError && (error.status === 403 || error.status === 404)) return;
    throw new Error(`cannot tell whether ${name} is served: /readyz failed: ${messageOf(error)}`);
  }
}

function fromAggregated(group: string, { version, freshness, resources }: AggregatedVersion): Catalog {
  return {
    resources: (resources ?? []).map((entry) => ({
      group,
      version,
      plural: entry.resource,
      kind: entry.responseKind?.kind ?? "",
      namespaced: entry.scope === "Namespaced",
      singular: entry.singularResource,
      shortNames: entry.shortNames,
    })),
    failed: freshness === "Stale" ? [{ group, version, reason: "is stale" }] : [],
  };
}

function groupVersions(root: Root): GroupVersion[] {
  if (root.kind === "APIVersions") return (root.versions ?? []).map((version) => ({ group: "", version }));
  return (root.groups ?? []).flatMap(({ name, versions, preferredVersion }) => {
    const ordered = new Set([preferredVersion ?? [], versions].flat().map(({ version }) => version));
    return [...ordered].map((version) => ({ group: name, version }));
  });
}

async function discoverGroup(
  transport: Transport,
  group: GroupVersion,
  signal: AbortSignal,
): Promise<Catalog> {
  try {
    // One retry: an extension server that is down is common, and must not hold up the other groups.
    const { body } = await transport.request({ path: apiPath(group) }, signal, 1);
    const entries = parseJson<ResourceList>(body)?.resources;
    if (!entries) throw new Error("the answer is not a resource list");
    const resources = entries
      .filter(({ name }) => !name.includes("/"))
      .map(({ name, kind, namespaced, singularName, shortNames }) => ({
        ...group,
        plural: name,
        kind,
        namespaced,
        singular: singularName,
        shortNames,
      }));
    return { resources, failed: [] };
  } catch (error) {
    return { resources: [], failed: [{ ...group, reason: `failed: ${messageOf(error)}` }] };
  }
}
