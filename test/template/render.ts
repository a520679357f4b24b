import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import type { Answer, ClusterReader, KubeObject, Pool, Query } from "../../lib/cluster/types.ts";
import { loadTemplate } from "../../lib/template/load.ts";
import type { RenderInputs } from "../../lib/template/types.ts";

export const folder = mkdtempSync(join(tmpdir(), "kubecast-template-"));
afterAll(() => rmSync(folder, { recursive: true }));

export function save(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

export function object(
  kind: string,
  name: string,
  metadata: object,
  rest: object,
  apiVersion = "v1",
): KubeObject {
  return { apiVersion, kind, metadata: { name, namespace: "default", ...metadata }, ...rest };
}

const conditions = [{ type: "Ready", status: "True" }];
const web = { labels: { app: "web" } };
const slice = (name: string, service: string, rest: object) =>
  object(
    "EndpointSlice",
    name,
    { labels: { "kubernetes.io/service-name": service } },
    { addressType: "IPv4", ...rest },
    "discovery.k8s.io/v1",
  );
const ports = [
  { name: "metrics", port: 9090 },
  { name: "http", port: 8080 },
];
const endpoint = (ip: string, name: string, ready?: boolean) => ({
  addresses: [ip],
  targetRef: { name },
  nodeName: "node-a",
  conditions: { ready },
});

/** The cluster that docs/reference/helpers.md describes. */
export const objects: Record<string, KubeObject[]> = {
  pods: [
    object(
      "Pod",
      "db-1",
      { namespace: "shop", labels: { app: "db" } },
      { status: { podIP: "10.1.0.9", conditions } },
    ),
    object("Pod", "web-1", web, { spec: { nodeName: "node-a" }, status: { podIP: "10.1.0.10", conditions } }),
    object("Pod", "web-2", web, { spec: {}, status: { phase: "Pending" } }),
  ],
  nodes: [
    object(
      "Node",
      "node-a",
      {},
      {
        status: {
          conditions,
          addresses: [
            { type: "InternalIP", address: "10.0.0.1" },
            { type: "ExternalIP", address: "192.0.2.1" },
          ],
        },
      },
    ),
  ],
  services: [
    object(
      "Service",
      "web",
      { ...web, annotations: { "example.com/host": "www.example.com" } },
      {
        spec: {
          selector: { app: "web" },
          ports: [
            { name: "http", port: 80 },
            { name: "metrics", port: 90 },
          ],
        },
      },
    ),
  ],
  endpointslices: [
    slice("idle-a", "idle", {}),
    slice("web-a", "web", {
      ports,
      endpoints: [endpoint("10.1.0.10", "web-1", true), endpoint("10.1.0.11", "web-2", false)],
    }),
    slice("web-b", "web", { ports, endpoints: [endpoint("10.1.0.10", "web-1")] }),
  ],
  serviceaccounts: [object("ServiceAccount", "default", {}, {})],
  secrets: [object("Secret", "login", {}, { data: { password: btoa("hunter2") } })],
};

function answer(query: Query, byResource: typeof objects): Answer {
  const plural = query.resource === "alias-of-secrets" ? "secrets" : query.resource.replace(/\..*/, "");
  if (plural === "events") return { state: "unread", message: `${query.cluster}: timed out` };
  const all = byResource[plural];
  if (!all) return { state: "not-installed", message: `${query.cluster} has no ${plural}` };
  const terms = query.labelSelector ? query.labelSelector.split(",").map((term) => term.split("=")) : [];
  const items = all.filter(
    ({ metadata }) =>
      (!query.namespace || metadata.namespace === query.namespace) &&
      (!query.fieldSelector || query.fieldSelector === `metadata.name=${metadata.name}`) &&
      terms.every(([key = "", value]) => metadata.labels?.[key] === value),
  );
  return { state: "read", resource: { group: "", version: "v1", plural, kind: "", namespaced: true }, items };
}

export function fakeReader(clusters = ["paris"], byResource = objects): ClusterReader & { asked: Query[] } {
  const asked: Query[] = [];
  const read = async (query: Query) => {
    asked.push(query);
    return answer(query, byResource);
  };
  return { clusters, asked, read };
}

const node = (name: string, ip: string, zone: string) => ({
  name,
  ip,
  ips: [ip],
  zone,
  labels: { tier: name === "a" ? "gold" : "iron" },
  cluster: "paris",
});

export const pool: Pool = {
  name: "edge",
  nodes: [node("a", "192.0.2.1", "west"), node("b", "192.0.2.2", "east"), node("c", "2001:db8::3", "west")],
  staticIPs: [],
  allIPs: ["192.0.2.1", "192.0.2.2", "2001:db8::3"],
  unread: [],
  warnings: [],
};

export function inputs(changes: Partial<RenderInputs> = {}): RenderInputs {
  const timestamp = new Date("2030-01-02T03:04:05Z");
  return {
    reader: fakeReader(),
    vars: { port: 8080 },
    env: [],
    pool,
    allowSecrets: false,
    syntax: "lines",
    timestamp,
    ...changes,
  };
}

export function load(text: string, partials: Record<string, string> = {}) {
  const saved = Object.entries(partials).map(([name, body]) => [name, save(`${name}.hbs`, body)]);
  return loadTemplate({ location: save("t.hbs", text), partials: Object.fromEntries(saved) });
}

export async function render(
  text: string,
  changes?: Partial<RenderInputs>,
  partials?: Record<string, string>,
) {
  return (await (await load(text, partials)).renderFile(inputs(changes))).result.toString();
}

export async function renderData(
  text: string,
  changes?: Partial<RenderInputs>,
  partials?: Record<string, string>,
) {
  return (await (await load(text, partials)).renderData(inputs(changes))).result;
}

/** The error's class and message, without the temporary folder. */
export function failure(rendering: Promise<unknown>): Promise<string> {
  return rendering.then(
    (result) => `no failure: ${JSON.stringify(result)}`,
    (error: Error) => String(error).replaceAll(`${folder}/`, ""),
  );
}

/** A Go template where the text starts with `go:`. Gives the result as text, or the failure. */
export async function outcome(
  text: string,
  changes: Partial<RenderInputs> = {},
  helpers?: string,
): Promise<string> {
  const [, go, body = ""] = /^(go:)?(.*)/s.exec(text) ?? [];
  const files = {
    location: save(go ? "t.tmpl" : "t.hbs", body),
    helpers: helpers && save("own.mjs", helpers),
  };
  const rendering = loadTemplate(files).then((template) => template.renderFile(inputs(changes)));
  return rendering.then(
    ({ result }) => result.toString(),
    () => failure(rendering),
  );
}

export function clusterWith(byResource: Record<string, KubeObject[]>): Partial<RenderInputs> {
  return { reader: fakeReader(["paris"], { ...objects, ...byResource }), allowSecrets: true };
}
