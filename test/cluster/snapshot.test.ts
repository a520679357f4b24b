import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parseSnapshot } from "../../lib/cluster/snapshot/file.ts";
import { answerFrom } from "../../lib/cluster/snapshot/snapshot.ts";
import { node, pod } from "../support/objects.ts";

const items = [node("n"), pod("p")];
const list = { apiVersion: "v1", items, kind: "List" };

test.each([
  ["JSON", JSON.stringify(list, null, 2)],
  ["YAML", stringify(list)],
  ["CRLF", stringify(list).replaceAll("\n", "\r\n")],
  ["manifests", `---\n# none\n---\n${items.map((item) => stringify(item)).join("---\n")}---\n`],
  ["JSON documents", items.map((item) => JSON.stringify(item)).join("\n---\n")],
])("%s gives the objects", (_, text) => {
  expect(parseSnapshot(text, "saved").objects).toEqual(items);
});

test.each([
  ["JSON", JSON.stringify(list)],
  ["YAML", stringify(list).trimEnd()],
])("a %s List cut at any point is an error", (_, text) => {
  for (let length = 0; length < text.length; length++) {
    expect(() => parseSnapshot(text.slice(0, length), "saved"), `cut at ${length}`).toThrow(/^saved/);
  }
});

test.each([
  [{ ...list, items: [] }, "holds no objects"],
  [{ ...list, metadata: { continue: "more" } }, "one page of a longer list"],
  [{ ...node("n"), kind: "node" }, 'no server has kind "node" in "v1"'],
  [{ ...node("n"), apiVersion: "V1" }, 'no server has kind "Node" in "V1"'],
  [{ ...node("n"), kind: "Ingress" }, 'no server has kind "Ingress" in "v1"'],
  [{ ...list, items: [null] }, "item 1 is not a Kubernetes object"],
  [
    { ...node("n"), metadata: { name: "n", labels: { edge: true } } },
    'put the value of "edge" in metadata.labels in quotes',
  ],
])("%j is refused", (document, message) => {
  expect(() => parseSnapshot(JSON.stringify(document), "saved")).toThrow(message);
});

test("items of a typed list get its type", () => {
  const text = JSON.stringify({ apiVersion: "v1", kind: "NodeList", items: [{ metadata: { name: "n" } }] });
  expect(parseSnapshot(text, "saved").objects).toEqual([
    { apiVersion: "v1", kind: "Node", metadata: { name: "n" } },
  ]);
});

test.each([
  ["Gateway", "gateways.example.com", "default"],
  ["GatewayClass", "gatewayclasses", undefined],
  ["Policy", "policies.v1.example.com", "default"],
  ["ClusterIssuer", "clusterissuer", undefined],
])("a %s manifest without a definition answers to %s", (kind, resource, namespace) => {
  const object = { apiVersion: "example.com/v1", kind, metadata: { name: "x" } };
  expect(answerFrom([object])({ cluster: "c", resource })).toHaveProperty("items", [
    { ...object, metadata: { name: "x", namespace } },
  ]);
});
