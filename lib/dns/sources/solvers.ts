import type { KubeObject } from "../../cluster/types.ts";
import type { Endpoint } from "../model/endpoint.ts";
import type { Index, SourceContext } from "./source.ts";

/** cert-manager makes one to answer an HTTP-01 challenge. It copies a host, but none of its annotations. */
export const isSolver = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.["acme.cert-manager.io/http01-solver"] === "true";

/** `byHost` finds objects that are filtered out too: having opted out, they still speak for their hosts. */
export function solverRole(
  object: KubeObject,
  name: string,
  byHost: Index,
  context: SourceContext,
): Endpoint["role"] {
  if (!isSolver(object)) return undefined;
  return context.find(byHost, name, object.metadata.namespace).every(isSolver) ? "standby" : "implied";
}
