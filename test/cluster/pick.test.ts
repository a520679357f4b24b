import { expect, test } from "vitest";
import { getByName } from "../../lib/cluster/client/list.ts";
import { ApiError, type Transport } from "../../lib/cluster/client/transport.ts";
import { pick } from "../../lib/cluster/pick.ts";
import type { Query } from "../../lib/cluster/types.ts";

const resource = { group: "", version: "v1", plural: "pods", kind: "Pod", namespaced: true };
const all = { cluster: "c", resource: "pods" };

test.each<[string, (name: string) => Partial<Query>]>([
  ["a label's value", (name) => ({ labelSelector: `tier=web,app=${name}` })],
  ["a set of values", (name) => ({ labelSelector: `app in (${name},absent)` })],
  ["a label's key", (name) => ({ labelSelector: `has-${name}` })],
  ["a name", (name) => ({ fieldSelector: `metadata.name=${name}` })],
  ["a namespace", (name) => ({ namespace: name, labelSelector: "tier=web" })],
])("picking by %s reads each object only a few times", (_, partFor) => {
  const names = Array.from({ length: 500 }, (_, index) => `p${index}`);
  let reads = 0;
  const items = names.map((name) => ({
    apiVersion: "v1",
    kind: "Pod",
    get metadata() {
      reads++;
      return { name, namespace: name, labels: { tier: "web", app: name, [`has-${name}`]: "" } };
    },
  }));
  const picked = names.flatMap((name) => pick({ resource, items }, all, { ...all, ...partFor(name) }));
  expect(reads).toBeLessThan(10 * names.length);
  expect(picked.map(({ metadata }) => metadata.name)).toEqual(names);
});

test.each([
  ['the server answered 404: pods "web" not found', []],
  ["the server answered 404", undefined],
  ["the server answered 404: the server could not find the requested resource", undefined],
])("a get shows that an object is gone only where the server says so: %s", async (message, expected) => {
  const transport = { request: () => Promise.reject(new ApiError(404, message)) } as unknown as Transport;
  const query = { ...all, namespace: "shop", fieldSelector: "metadata.name=web" };
  expect(await getByName(transport, resource, query, new AbortController().signal)).toEqual(expected);
});
