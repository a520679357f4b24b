import { join } from "node:path";
import { expect, test } from "vitest";
import { openClusters } from "../../lib/cluster/clusters.ts";
import { tempProject } from "../support/project.ts";

const items = [{ apiVersion: "v1", kind: "Node", metadata: { name: "a" } }];
const covers = [
  { resource: "nodes" },
  { resource: "pods", namespace: "shop" },
  { resource: "services", labelSelector: "a=b,c", fieldSelector: "spec.type=NodePort" },
  { resource: "secrets", namespace: "edge" },
];
const kubecast = { version: 1, covers, notInstalled: ["widgets.example.com"], envValues: false };

async function answer(query: object, list: object) {
  const folder = tempProject({
    "saved.json": JSON.stringify({ apiVersion: "v1", items, kind: "List", ...list }),
  });
  const reader = openClusters({ a: { snapshot: join(folder, "saved.json") } }).reader(
    new AbortController().signal,
  );
  return reader.read({ cluster: "a", ...query });
}

test.each([
  [{ resource: "no", namespace: "default", labelSelector: "a=b" }, "read"],
  [{ resource: "pods", namespace: "shop", labelSelector: "a" }, "read"],
  [
    { resource: "svc", namespace: "x", labelSelector: "d, c, a == b", fieldSelector: "spec.type=NodePort" },
    "read",
  ],
  [{ resource: "secrets", namespace: "edge" }, "read"],
  [{ resource: "widgets.example.com" }, "not-installed"],
  [{ resource: "pods" }, "unread"],
  [{ resource: "pods", namespace: "blog" }, "unread"],
  [{ resource: "services", labelSelector: "a=b", fieldSelector: "spec.type=NodePort" }, "unread"],
  [{ resource: "services", labelSelector: "a=b,c" }, "unread"],
  [{ resource: "secrets", namespace: "shop" }, "unread"],
  [{ resource: "ingresses" }, "unread"],
  [{ resource: "gadgets.example.com" }, "unread"],
])("in a snapshot that says what it covers, %j is %s", async (query, state) => {
  expect((await answer(query, { kubecast })).state).toBe(state);
});

test("in another tool's, only Secrets are unread for being absent", async () => {
  expect(await answer({ resource: "pods" }, {})).toMatchObject({ state: "read", items: [] });
  expect((await answer({ resource: "secrets" }, {})).message).toMatch(
    /does not cover secrets.*--include-secrets/,
  );
});

test("a later format is refused", async () => {
  const { message } = await answer({ resource: "nodes" }, { kubecast: { ...kubecast, version: 2 } });
  expect(message).toContain("written by a newer kubecast (format 2)");
});

test.each([[{ ...kubecast, covers: "all" }], [null], ["yes"]])(
  "a damaged one is refused: %j",
  async (stated) => {
    expect((await answer({ resource: "nodes" }, { kubecast: stated })).message).toContain(
      "kubecast is damaged",
    );
  },
);
