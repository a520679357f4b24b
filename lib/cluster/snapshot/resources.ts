import { compareText } from "../../util/collections.ts";
import { builtInResources } from "../built-in.ts";
import { valueAt } from "../objects.ts";
import { type NamedResource, parseApiVersion } from "../resources.ts";
import type { KubeObject } from "../types.ts";

export interface SavedResource extends NamedResource {
  /** What a CustomResourceDefinition in the snapshot declares. */
  selectableFields?: string[];
  /** Nothing defines the resource, so its names and scope come from its objects. */
  inferred?: boolean;
}

interface Definition {
  group?: string;
  scope?: string;
  names?: { plural?: string; singular?: string; kind?: string; shortNames?: string[] };
  versions?: { name: string; served?: boolean; selectableFields?: { jsonPath: string }[] }[];
}

export function typeKey({ group, kind }: { group: string; kind: string }): string {
  return `${group}/${kind}`;
}

/** What discovery would say of a snapshot, from its objects grouped by `typeKey`. */
export function savedResources(byType: ReadonlyMap<string, KubeObject[]>): SavedResource[] {
  const defined = (byType.get("apiextensions.k8s.io/CustomResourceDefinition") ?? []).flatMap(fromDefinition);
  const known = new Set([...builtInResources, ...defined].map(typeKey));
  const inferred = [...byType].flatMap(([key, objects]) => (known.has(key) ? [] : fromObjects(objects)));
  // A server ranks custom groups by name, which settles a name that two of them share.
  return [...builtInResources, ...[...defined, ...inferred].sort((a, b) => compareText(a.group, b.group))];
}

function fromDefinition(definition: KubeObject): SavedResource[] {
  const { group, scope, names, versions } = (definition.spec ?? {}) as Definition;
  const { plural, kind, singular, shortNames } = names ?? {};
  if (!group || !plural || !kind || !Array.isArray(versions)) return [];
  return versions
    .filter(({ served }) => served !== false)
    .map(({ name, selectableFields }) => ({
      group,
      version: name,
      plural,
      kind,
      singular,
      shortNames,
      namespaced: scope !== "Cluster",
      selectableFields: (selectableFields ?? []).map(({ jsonPath }) => jsonPath.slice(1)),
    }));
}

function fromObjects(objects: KubeObject[]): SavedResource[] {
  const { kind } = objects[0] as KubeObject;
  const some = (path: string) => objects.some((object) => valueAt(object, path));
  // A server gives every namespaced object its namespace; a manifest may leave it out.
  const namespaced = some("metadata.namespace") || !(some("metadata.uid") || /^Cluster.|Class$/.test(kind));
  return [...new Set(objects.map((object) => object.apiVersion))].map((apiVersion) => ({
    ...parseApiVersion(apiVersion),
    plural: pluralOf(kind.toLowerCase()),
    kind,
    namespaced,
    inferred: true,
  }));
}

function pluralOf(word: string): string {
  if (/(ss|us|is|as|x|z|ch|sh)$/.test(word)) return `${word}es`;
  if (word.endsWith("s")) return word;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}
