import { qualifiedName, resourcePath } from "../resources.ts";
import type { KubeObject, Query, Resource } from "../types.ts";
import { parseJson } from "./http.ts";
import { ApiError, type Transport } from "./transport.ts";

/** Answers a query for one name with the verb `get`, for a Role without `list`. Undefined where it cannot. */
export async function getByName(
  transport: Transport,
  resource: Resource,
  query: Query,
  signal: AbortSignal,
): Promise<KubeObject[] | undefined> {
  // The name becomes part of a URL.
  const name = /^metadata\.name=(\w[\w.:-]*)$/.exec(query.fieldSelector ?? "")?.[1];
  if (!name || query.labelSelector || query.view || (resource.namespaced && !query.namespace))
    return undefined;
  try {
    const { body } = await transport.request(
      { path: `${resourcePath(resource, query.namespace)}/${name}` },
      signal,
    );
    const object = parseJson<KubeObject>(body);
    return object?.metadata?.name === name ? [object] : undefined;
  } catch (error) {
    if (!(error instanceof ApiError) || (error.status !== 403 && error.status !== 404)) throw error;
    // Any other 404, such as a gateway's, does not show that the object is gone.
    const gone =
      error.status === 404 && error.message.endsWith(`${qualifiedName(resource)} "${name}" not found`);
    return gone ? [] : undefined;
  }
}
