// What a snapshot says that it covers. Whatever else is asked of it is unread, where a server's answer is unknown.
import * as z from "zod";
import { groupBy } from "../../util/collections.ts";
import { checkFormat } from "../../util/stored-format.ts";
import { splitTerms } from "../field-selector.ts";
import { labelRequirements } from "../label-selector.ts";
import { valueAt } from "../objects.ts";
import { qualifiedName } from "../resources.ts";
import type { Query, Resource } from "../types.ts";

/** The List's field that holds it. docs/internals/stored-formats.md describes the format. */
export const coverageField = "kubecast";

const list = z.object({
  resource: z.string(),
  namespace: z.string().optional(),
  labelSelector: z.string().optional(),
  fieldSelector: z.string().optional(),
});

const coverageSchema = z.object({
  version: z.literal(1),
  covers: z.array(list),
  notInstalled: z.array(z.string()),
  envValues: z.boolean(),
});

/** As stored. Queries become its lists only through `listOf`, so a change to `Query` changes no snapshot. */
export type Coverage = z.output<typeof coverageSchema>;
type List = z.output<typeof list>;

/** Undefined for what is damaged. Throws `NewerFormat`. */
export function parseCoverage(stated: unknown, where: string): Coverage | undefined {
  checkFormat(valueAt(stated, "version"), 1, where);
  return coverageSchema.safeParse(stated).data;
}

export function listOf({ namespace, labelSelector, fieldSelector }: Query, resource: Resource): List {
  return {
    resource: qualifiedName(resource),
    ...(resource.namespaced && namespace && { namespace }),
    ...(labelSelector && { labelSelector }),
    ...(fieldSelector && { fieldSelector }),
  };
}

function termsOf({ labelSelector = "", fieldSelector = "" }: List): string[] {
  const terms = [
    ...labelRequirements(labelSelector).map(({ text }) => `label ${text}`),
    ...splitTerms(fieldSelector).map(({ text }) => `field ${text}`),
  ];
  return terms.map((term) => term.replace(/ ?==? ?/, "="));
}

/** Tells whether a query is one of the lists that were saved, or narrows one. Without `resource`, none is known. */
export function coverageTest(
  coverages: Coverage[],
): (query: Query, resource: Resource | undefined) => boolean {
  const saved = coverages.flatMap(({ covers }) => covers).map((each) => ({ ...each, terms: termsOf(each) }));
  // A list can only cover a query that has its first term, which spares a search of thousands for each.
  const byStart = groupBy(
    saved,
    ({ resource, namespace = "", terms }) => `${resource} ${namespace} ${terms[0] ?? ""}`,
  );
  const notInstalled = new Set(coverages.flatMap((coverage) => coverage.notInstalled));
  return (query, resource) => {
    if (!resource) return notInstalled.has(query.resource);
    const asked = listOf(query, resource);
    const terms = termsOf(asked);
    const starts = ["", asked.namespace ?? ""].flatMap((namespace) =>
      ["", ...terms].map((term) => `${asked.resource} ${namespace} ${term}`),
    );
    return starts.some((start) =>
      byStart.get(start)?.some((each) => each.terms.every((term) => terms.includes(term))),
    );
  };
}
