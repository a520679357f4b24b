// Clusters with identities and apps, and passes that are checked to settle.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ingress } from "../dns/workloads.ts";
import { node } from "../support/objects.ts";
import { createWorld } from "../support/world.ts";

export const ip = (n) => `192.0.2.${n}`;
export const range = (count, from = 0) => Array.from({ length: count }, (_, n) => n + from);
const withUid = (object, uid) => ({ ...object, metadata: { ...object.metadata, uid } });

export const system = (uid) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name: "kube-system", uid },
});

export const nodes = (cluster, numbers, labels = { edge: "yes" }) =>
  numbers.map((n) => withUid(node(`n${n}`, { external: [ip(n)], labels }), `${cluster}-n${n}`));

export function apps(namespace, count, { from = 0, cluster = "a", zone = "example.com", address = 1 } = {}) {
  return range(count, from).map((n) => {
    const object = ingress(`app${n}`, `${namespace}${n}.${zone}`, [ip(address)], { namespace });
    return withUid(object, `${cluster}-${zone}-${namespace}${n}`);
  });
}

export async function guarded(clusters, dns = {}, config = {}, files = {}) {
  const world = await createWorld(
    { store: "out", ...config, dns: { sources: ["ingress"], deleteAfter: "0s", ...dns } },
    files,
  );
  world.clusters = clusters;
  return Object.assign(world, {
    names: () => Object.keys(world.records()).length,
    file: (key) => readFileSync(join(world.folder, "out", key), "utf8"),
    /** A minute later. A second pass at that time must write nothing to the zones. */
    async pass(options = {}) {
      world.time += 60_000;
      const report = await world.sync(options);
      world.route53.calls.length = 0;
      await world.sync();
      expect(world.route53.calls.filter(({ action }) => action.startsWith("Change"))).toEqual([]);
      return report;
    },
  });
}

export const digestsOf = ({ zones, holds = [] }) =>
  [...zones.flatMap(({ held }) => held ?? []), ...holds].map(({ digest }) => digest);
