import type { KubeObject } from "../../cluster/types.ts";
import type { Endpoint } from "../model/endpoint.ts";
import { normalizeName } from "../model/names.ts";
import { kopsNames, listAnnotation } from "./annotations.ts";
import type { SourceContext } from "./source.ts";

export type Side = "external" | "internal";

export const sides: readonly Side[] = ["external", "internal"];

/** The names that a Service or Pod carries, normalised and without repeats. */
export interface AnnotatedNames extends Record<Side, string[]> {
  kops: Record<Side, string[]>;
}

export function annotatedNames(object: KubeObject, context: SourceContext): AnnotatedNames {
  const external = distinctNames(listAnnotation(object, "hostname", context));
  const internal = distinctNames(listAnnotation(object, "internal-hostname", context));
  // An object in mid-migration has a name in both styles, and must not conflict with itself.
  const taken = new Set([...external, ...internal]);
  const kops = (side: Side): string[] =>
    distinctNames(kopsNames(object, side)).filter((name) => !taken.has(name));
  return { external, internal, kops: { external: kops("external"), internal: kops("internal") } };
}

/** What the source's `nameTemplate` adds to these. */
export function templateNames(
  { external, internal, kops }: AnnotatedNames,
  context: SourceContext,
): string[] {
  const own = [...external, ...internal, ...kops.external, ...kops.internal];
  return distinctNames(context.withTemplateNames(own).slice(own.length));
}

export const asInternal = (endpoint: Endpoint): Endpoint => ({ ...endpoint, role: "internal" });

export function distinctNames(names: readonly string[]): string[] {
  return [...new Set(names.map(normalizeName))];
}
