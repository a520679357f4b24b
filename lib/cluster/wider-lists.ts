// A template that queries once for each Service would make a call for each. A few wider lists can hold all the answers.
import { groupBy, sortedUnique } from "../util/collections.ts";
import { builtInResources } from "./built-in.ts";
import { type FieldTerm, selectableFields, splitTerms } from "./field-selector.ts";
import { labelRequirements } from "./label-selector.ts";
import { namespaceName } from "./reader.ts";
import { findResource } from "./resources.ts";
import type { Query } from "./types.ts";

/** Below these, separate calls cost less than reading what nobody asked for. docs/reference/templates.md states them. */
const forNamespace = { queries: 10 };
const forCluster = { queries: 100, namespaces: 5 };
/** What a wider list may weigh for each query that it replaces: about 50 pods. */
const bytesPerQuery = 512 * 1024;

interface Candidate {
  query: Query;
  /** Queries can share a list if this is the same. */
  family: string;
  /** What every object of the answer fulfils, as selector terms. */
  labels: string[];
  fields: string[];
}

/** The same queries, in any order, each with the lists that it shares with enough of the others. */
export function withWiderLists(queries: readonly Query[]): Query[] {
  const alone: Query[] = [];
  const candidates = [...groupBy(queries, ({ resource }) => resource)].flatMap(([name, ofKind]) => {
    const resource = findResource(builtInResources, name);
    const local = resource ? [...selectableFields(resource).keys()] : ["metadata.name"];
    return ofKind.flatMap((query) => {
      // No Secret is fetched that was not asked for.
      const candidate = resource?.plural === "secrets" ? undefined : candidateOf(query, local);
      if (!candidate) alone.push(query);
      return candidate ?? [];
    });
  });
  return [...alone, ...[...groupBy(candidates, ({ family }) => family).values()].flatMap(widen)];
}

/** `local` names the fields that can be matched here. An invalid query is left to be refused on its own. */
function candidateOf(query: Query, local: readonly string[]): Candidate | undefined {
  if (query.namespace !== undefined && !namespaceName.test(query.namespace)) return undefined;
  const texts = (terms: FieldTerm[]) => terms.map(({ text }) => text);
  try {
    const fields = splitTerms(query.fieldSelector ?? "");
    const serversOwn = texts(fields.filter(({ field }) => !local.includes(field)));
    const labels = labelRequirements(query.labelSelector ?? "").flatMap(({ text, key, test }) =>
      test(undefined) ? text : [text, key],
    );
    const family = JSON.stringify([query.cluster, query.resource, query.view, serversOwn]);
    return { query, family, labels, fields: texts(fields) };
  } catch {
    return undefined;
  }
}

function widen(family: Candidate[]): Query[] {
  const byNamespace = groupBy(family, ({ query }) => query.namespace);
  const spread = family.length >= forCluster.queries && byNamespace.size >= forCluster.namespaces;
  const everywhere = spread ? [listFor(family, undefined)] : [];
  return [...byNamespace].flatMap(([namespace, group]) => {
    const many = group.length >= (spread ? 2 : forNamespace.queries);
    const within = many ? [...everywhere, listFor(group, namespace)] : everywhere;
    return group.map(({ query }) => (within.length > 0 ? { ...query, within } : query));
  });
}

/** It names no single query's values and its bound is rounded, so that a watch on it outlasts a change of Services. */
function listFor(group: Candidate[], namespace: string | undefined): Query {
  const shared = (part: "labels" | "fields") =>
    sortedUnique(
      group.map((each) => each[part]).reduce((kept, terms) => kept.filter((term) => terms.includes(term))),
    ).join(",");
  return {
    ...(group[0] as Candidate).query,
    namespace,
    labelSelector: shared("labels"),
    fieldSelector: shared("fields"),
    maxBytes: bytesPerQuery * 2 ** Math.ceil(Math.log2(group.length)),
  };
}
