import type { Config } from "../../config/schema/config.ts";
import { messageOf } from "../../util/errors.ts";
import { bearer, type Connection } from "../client/http.ts";
import { Transport } from "../client/transport.ts";
import { type Account, requestToken, shortestLifetimeMs } from "./request.ts";

const sourceLists: Record<string, [root: string, resource: string]> = {
  service: ["/api/v1", "services"],
  pod: ["/api/v1", "pods"],
  ingress: ["/apis/networking.k8s.io/v1", "ingresses"],
};

/** Built-in lists that the config reads from the cluster, as far as can be told without its templates. */
export function listsNeeded({ pools, outputs, dns }: Config, cluster: string): string[] {
  const here = ({ clusters }: { clusters?: string[] }): boolean => clusters?.includes(cluster) ?? true;
  const used = new Set([...Object.values(outputs), ...(dns?.records ?? [])].map(({ pool }) => pool));
  const readsNodes = Object.entries(pools).some(([name, pool]) => used.has(name) && here(pool));
  const sources = (dns?.sources ?? []).filter(here).flatMap(({ kind, namespaces }) => {
    const [root, resource] = sourceLists[kind] ?? [];
    const scope = namespaces?.[0] ? `/namespaces/${encodeURIComponent(namespaces[0])}` : "";
    return root ? [`${root}${scope}/${resource}`] : [];
  });
  return [...(readsNodes ? ["/api/v1/nodes"] : []), ...sources];
}

/** Throws unless the configured server lets the token list and, with `rotate`, renew itself. */
export async function proveToken(
  { config, cluster, connection }: { config: Config; cluster: string; connection: Connection },
  account: Account,
  token: string,
  signal: AbortSignal,
): Promise<void> {
  const transport = new Transport(async () => ({ ...connection, headers: { authorization: bearer(token) } }));
  const failing = (verb: string, remedy: string) => (error: unknown) => {
    throw new Error(`the new token cannot ${verb}, and was not stored: ${messageOf(error)}; ${remedy}`);
  };
  const applyRbac = "apply what `kubecast rbac` prints for this config";

  // One list is enough: a source whose grant is still to come must not end the chain of renewals.
  const lists = listsNeeded(config, cluster).map((path) => `${path}?limit=1`);
  const attempts = (lists.length > 0 ? lists : ["/api"]).map((path) => transport.request({ path }, signal));
  await Promise.any(attempts).catch(({ errors: [first] }: AggregateError) =>
    failing("list", first.status === 403 ? applyRbac : "check the cluster's `server` and `ca`")(first),
  );
  if (!config.clusters[cluster]?.rotate) return;
  await requestToken(transport, account, shortestLifetimeMs, signal).catch(
    failing("renew itself", applyRbac),
  );
}
