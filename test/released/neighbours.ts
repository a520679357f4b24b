// What a project calls besides AWS: its clusters, a webhook and the backends that it probes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { sendJson, startLoopback } from "../support/loopback.ts";

const dnsEndpoints = { name: "dnsendpoints", kind: "DNSEndpoint", namespaced: true };
const discovery = {
  "/api": { kind: "APIVersions", versions: ["v1"] },
  "/api/v1": { resources: [] },
  "/apis": { groups: [{ name: "externaldns.k8s.io", versions: [{ version: "v1alpha1" }] }] },
  "/apis/externaldns.k8s.io/v1alpha1": { resources: [dnsEndpoints] },
  "/readyz": {},
};

const claims = { sub: "system:serviceaccount:kubecast:kubecast", exp: Date.UTC(2025, 0, 8) / 1000 };
const tokenRequest = {
  status: {
    token: `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.unsigned`,
    expirationTimestamp: new Date(claims.exp * 1000),
  },
};

function list(file: string, path: string, selector: string | null) {
  const [, namespace, plural] = /(?:\/namespaces\/([^/]+))?\/(\w+)$/.exec(path);
  const [label, value] = selector?.split("=") ?? [];
  const items = parse(readFileSync(file, "utf8"), { merge: true }).items.filter(
    ({ kind, metadata }) =>
      new RegExp(`^${kind}e?s$`, "i").test(plural) &&
      (!namespace || metadata.namespace === namespace) &&
      (!label || metadata.labels?.[label] === value),
  );
  return { metadata: { resourceVersion: "1" }, items };
}

/** The cluster at `/NAME` lists what `NAME.yaml` in `folder` holds, and refuses to watch. */
export async function startNeighbours(folder: string) {
  /** Beginnings of paths. A 403 is not retried, so an outage takes no time. */
  const refused = new Set<string>();
  const notices: Record<string, unknown>[] = [];
  const server = await startLoopback((request, body, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    const [, name, path] = /^\/([^/]*)(.*)/.exec(pathname);
    // The release's service account may not read the cluster's identity.
    if (
      searchParams.has("watch") ||
      path.endsWith("/kube-system") ||
      [...refused].some((start) => pathname.startsWith(start))
    )
      return sendJson(response, 403, { message: "refused" });
    if (name === "webhook") notices.push(JSON.parse(body.toString()));
    if (name === "webhook" || name === "healthz") return sendJson(response, 200, {});
    if (path.endsWith("/token")) return sendJson(response, 201, tokenRequest);
    const file = join(folder, `${name}.yaml`);
    sendJson(response, 200, discovery[path] ?? list(file, path, searchParams.get("labelSelector")));
  });
  return { ...server, refused, notices };
}
