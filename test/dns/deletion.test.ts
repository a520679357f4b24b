import { expect, test } from "vitest";
import { runPass } from "../../lib/pass/pass.ts";
import { node } from "../support/objects.ts";
import { actions, createWorld } from "../support/world.ts";
import { ingress, worldOf } from "./workloads.ts";

const hosts = (count) =>
  Array.from({ length: count }, (_, i) => ({ name: `h${i}.example.com`, type: "A", values: ["192.0.2.1"] }));

async function withHosts(count, dns = {}) {
  const world = await createWorld({ dns: { records: hosts(count), ...dns } });
  await world.sync();
  return world;
}

test("a name goes only after deleteAfter, and waiting is idle", async () => {
  const world = await withHosts(2);
  world.config.dns.records = hosts(1);
  expect((await world.sync()).zones[0].changes).toMatchObject([
    { action: "delete-later", reason: "no longer wanted; it will be deleted after 2030-01-01T00:02:00.000Z" },
  ]);
  world.takeBatches();
  world.time += 119_000;
  await world.sync();
  expect(world.takeBatches()).toEqual([]);
  world.time += 1000;
  expect(actions(await world.sync())).toEqual(["delete h1.example.com A"]);
  expect(world.markers()).toHaveLength(1);
});

test("a name that comes back starts its wait anew", async () => {
  const world = await withHosts(2);
  for (const count of [1, 2, 1]) {
    world.config.dns.records = hosts(count);
    await world.sync();
    world.time += 119_000;
  }
  await world.sync();
  expect(Object.keys(world.records())).toHaveLength(2);
});

test.each([
  [1, 1, false],
  [2, 2, true],
  [4, 5, false],
  [5, 16, true],
  [5, 17, false],
  [6, 20, false],
  [7, 20, true],
])("%i of %i names leaving: held is %s", async (leaving, owned, held) => {
  const world = await withHosts(owned);
  world.config.dns.records = hosts(owned).slice(leaving);
  expect((await world.sync()).zones[0].held !== undefined).toBe(held);
});

test("a digest releases exactly the deletions that it was given for", async () => {
  const world = await withHosts(10, { deleteAfter: "0s" });
  world.config.dns.records = hosts(5).map((record) => ({ ...record, ttl: 30 }));
  const first = await world.sync();
  expect(first).toMatchObject({ ok: false, totals: { held: 5, update: 5 } });

  world.config.dns.records = hosts(6);
  const second = await world.sync({ approve: [first.zones[0].held.digest] });
  expect(second.problems).toMatchObject([{ message: "no held deletions have this digest" }]);
  expect(Object.keys(world.records())).toHaveLength(10);

  expect(await world.sync({ approve: [second.zones[0].held.digest] })).toMatchObject({
    ok: true,
    totals: { delete: 4 },
  });
  expect(Object.keys(world.records())).toHaveLength(6);
});

test("names that are still waiting count, so a loss in waves is held", async () => {
  const world = await withHosts(10);
  world.config.dns.records = hosts(7);
  await world.sync();
  world.time += 120_000;
  world.config.dns.records = hosts(4);
  expect((await world.sync()).totals).toMatchObject({ held: 6, delete: 0 });
});

test("per-node names go freely while their record stands, and shelter no other name", async () => {
  const perNode = { name: "{{name}}.nodes.example.com", pool: "edge", perNode: true };
  const world = await createWorld({
    pools: { edge: {} },
    dns: { records: [perNode, ...hosts(6)], deleteAfter: "0s" },
  });
  world.clusters.main = Array.from({ length: 40 }, (_, i) =>
    node(`n${i}`, { external: [`192.0.2.${i + 1}`] }),
  );
  await world.sync();
  world.clusters.main.length = 20;
  world.config.dns.records = [perNode];
  expect((await world.sync()).totals).toMatchObject({ delete: 20, held: 6 });
  world.config.dns.records = hosts(6);
  expect((await world.sync()).totals).toMatchObject({ delete: 0, held: 20 });
});

test.each(["0s", "2m"])("new names do not lift a hold, with deleteAfter %s", async (deleteAfter) => {
  const world = await withHosts(6, { deleteAfter });
  world.config.dns.records = hosts(60).slice(6);
  const { held } = (await world.sync()).zones[0];
  world.time += 600_000;
  world.takeBatches();
  expect((await world.sync()).zones[0].held).toEqual(held);
  expect(held?.names).toHaveLength(6);
  expect(world.takeBatches()).toEqual([]);

  world.config.dns.records = hosts(60).slice(1);
  expect(actions(await world.sync())).toContain("held h0.example.com A");
});

test("the wait counts from when a slow cluster answered, not from when it was asked", async () => {
  const world = await worldOf([ingress("web", "web.example.com", ["192.0.2.1"])], { deleteAfter: "2m" });
  await world.sync();
  const runtime = world.runtime();
  const { reader } = runtime.clusters;
  runtime.clusters.reader = (signal) => {
    world.time += 30_000;
    world.clusters.main = [];
    return reader(signal);
  };
  await runPass(runtime).finally(runtime.close);
  world.time += 119_000;
  expect(actions(await world.sync())).toEqual(["delete-later web.example.com A"]);
  world.time += 1000;
  expect(actions(await world.sync())).toEqual(["delete web.example.com A"]);
});
