import { expect, test } from "vitest";
import { node } from "../support/objects.ts";
import { createWorld } from "../support/world.ts";
import { alb, ingress } from "./workloads.ts";

const host = "app.example.com";

async function twoClusters(dns = {}, config = {}) {
  const world = await createWorld({
    clusters: { paris: { geo: "fr" }, ohio: { geo: "US-OH", weight: 60 } },
    dns: {
      sources: ["ingress"],
      balance: [{ host: "*.example.com", defaultGeo: "FR" }],
      deleteAfter: "0s",
      ...dns,
    },
    ...config,
  });
  world.clusters = {
    paris: [ingress("app", host, ["192.0.2.1", "192.0.2.2"])],
    ohio: [ingress("app", host, [alb])],
  };
  return world;
}

/** The zone with each hash replaced, so that its shape can be read. */
function shape(world) {
  const short = (text) =>
    text.replace(/\.[0-9a-f]{12}\.kubecast-lb\.example\.com/, ".LB").replace(/c-[0-9a-f]{10}/, "leaf");
  return Object.entries(world.records())
    .map(([key, values]) => `${short(key)}: ${values.map(short).join(" ")}`)
    .sort();
}

async function settle(world) {
  const report = await world.sync();
  world.takeBatches();
  await world.sync();
  expect(world.takeBatches()).toEqual([]);
  return report;
}

test("a host leads through geography and weights to each cluster, all by aliases", async () => {
  const world = await twoClusters();
  const report = await settle(world);
  expect(shape(world).filter((line) => !line.includes("AAAA"))).toEqual([
    "app.example.com A: alias geo.LB.",
    "g-fr.LB A paris: alias leaf.LB.",
    `g-us-oh.LB A ohio: alias ${alb}.`,
    "geo.LB A FR: alias g-fr.LB.",
    "geo.LB A US-OH: alias g-us-oh.LB.",
    "geo.LB A default: alias g-fr.LB.",
    "leaf.LB A: 192.0.2.1 192.0.2.2",
  ]);
  expect(report.zones[0].balanced).toMatchObject([
    {
      host,
      defaultGroup: "FR",
      clusters: [
        { cluster: "ohio", share: 1 },
        { cluster: "paris", weight: 120 },
      ],
    },
  ]);
});

test("inner names stay while their host does, and go with it", async () => {
  const world = await twoClusters({ deleteAfter: "2m" });
  await settle(world);
  const before = shape(world);
  world.clusters = { paris: [], ohio: [] };
  await settle(world);
  world.time += 119_000;
  await settle(world);
  expect(shape(world)).toEqual(before);
  for (const _wait of ["the host's", "the inner names'"]) {
    world.time += 120_000;
    expect((await settle(world)).problems).toMatchObject([{ code: "no-effect" }]);
  }
  expect([world.records(), world.markers()]).toEqual([{}, []]);
});

test("a pool is weighed by cluster, and becomes a plain record again", async () => {
  const world = await twoClusters(
    { sources: [], records: [{ name: host, pool: "edge" }] },
    { pools: { edge: {} } },
  );
  world.clusters = {
    paris: [node("a", { external: ["192.0.2.1"] })],
    ohio: [node("b", { external: ["192.0.2.9"] })],
  };
  await settle(world);
  expect(shape(world)).toContain("g-us-oh.LB A ohio: alias leaf.LB.");
  world.config.dns.balance = [];
  world.config.clusters = {};
  expect((await settle(world)).ok).toBe(true);
  expect(shape(world)).toEqual(["app.example.com A: 192.0.2.1 192.0.2.9"]);
});
