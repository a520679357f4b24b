import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { snapshotText } from "../../lib/cli/format/snapshot.ts";
import { parseSnapshot } from "../../lib/cluster/snapshot/file.ts";
import { answerFrom } from "../../lib/cluster/snapshot/snapshot.ts";
import type { KubeObject } from "../../lib/cluster/types.ts";
import { type Read, snapshotItems } from "../../lib/operations/snapshot.ts";
import { hasControls } from "../../lib/util/printable.ts";

const object = (kind: string, name: string): KubeObject => ({ apiVersion: "v1", kind, metadata: { name } });
const read = (kind: string, ...names: string[]): Read => ({
  query: { cluster: "a", resource: kind },
  answer: {
    state: "read",
    resource: { group: "", version: "v1", plural: `${kind.toLowerCase()}s`, kind, namespaced: true },
    items: names.map((name) => object(kind, name)),
  },
});

const coverage = { version: 1, covers: [{ resource: "nodes" }], notInstalled: [], envValues: false };

test("overlapping reads give each object once, in order", () => {
  expect(snapshotItems([read("Pod", "b"), read("Node", "b"), read("Pod", "a", "b")], false)).toEqual({
    coverage: { ...coverage, covers: [{ resource: "nodes" }, { resource: "pods" }] },
    items: [object("Node", "b"), object("Pod", "a"), object("Pod", "b")],
    warnings: [],
  });
});

test("Secrets are written only on request", () => {
  expect(snapshotItems([read("Secret", "a"), read("Node", "a")], false)).toEqual({
    coverage,
    items: [object("Node", "a")],
    warnings: ["Secrets are left out; --include-secrets writes them, unencrypted"],
  });
  expect(snapshotItems([read("Secret", "a")], true).items).toEqual([object("Secret", "a")]);
});

test("one failed read fails the snapshot", () => {
  expect(() =>
    snapshotItems(
      [read("Pod", "a"), { ...read("Node"), answer: { state: "unread", message: "timed out" } }],
      false,
    ),
  ).toThrow("no snapshot was written\ntimed out");
});

test("finding nothing is a failure", () => {
  expect(() => snapshotItems([read("Pod")], false)).toThrow("there are no objects to save");
});

test.each([
  { resource: "certificates.cert-manager.io" },
  { resource: "cert" },
  { resource: "Certificate", fieldSelector: "spec.issuer=a,metadata.name=b" },
])("a custom resource with no objects still answers %j", (asked) => {
  const query = { cluster: "a", ...asked };
  const resource = {
    group: "cert-manager.io",
    version: "v1",
    plural: "certificates",
    kind: "Certificate",
    namespaced: true,
  };
  const answer = { state: "read" as const, resource, items: [] };
  expect(answerFrom(snapshotItems([read("Node", "a"), { query, answer }], false).items)(query)).toMatchObject(
    answer,
  );
});

test.each(["yaml", "json"] as const)("%s that is cut short is refused", (format) => {
  const pieces = [...snapshotText([object("Node", "a"), object("Node", "b")], coverage, format)];
  expect(parseSnapshot(pieces.join(""), "saved").objects).toHaveLength(2);
  expect(() => parseSnapshot(pieces.slice(0, 2).join(""), "saved")).toThrow("may be cut short");
});

test("any text survives JSON and both versions of YAML, with no raw control character", () => {
  const pieces = ["on", "0o7", "017", "1_0", "1:30", "<<", "2026-01-01", "---", "é", ..." \t\n\r#:\"'\\~a"];
  const text = fc.string({ unit: fc.constantFrom(...pieces, ..."\u001b\u0085\u202e\u2028"), maxLength: 5 });
  const item = fc.dictionary(text, text).map((data) => ({ ...object("ConfigMap", "a"), data }));
  fc.assert(
    fc.property(fc.array(item, { maxLength: 2 }), (items) => {
      const [json = "", yaml = ""] = (["json", "yaml"] as const).map((as) =>
        [...snapshotText(items, coverage, as)].join(""),
      );
      const list = { apiVersion: "v1", kind: "List", kubecast: coverage, items };
      expect([JSON.parse(json), parse(yaml), parse(yaml, { version: "1.1" })]).toEqual([list, list, list]);
      expect(hasControls(json + yaml)).toBe(false);
    }),
    { seed: 1, numRuns: 300 },
  );
});
