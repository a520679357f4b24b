import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runPass } from "../../lib/pass/pass.ts";
import { ConfigError } from "../../lib/util/errors.ts";
import { node } from "../support/objects.ts";
import { createWorld } from "../support/world.ts";

const files = {
  "ips.hbs": "# {{timestamp}}\n{{#each pool.allIPs}}{{this}}\n{{/each}}",
  "bad.hbs": "{{#each pool.nodez}}{{/each}}",
  "secret.hbs": "{{#each (secrets)}}{{data.key}}{{/each}}",
};

async function setUp(outputs = {}) {
  const world = await createWorld(
    {
      pools: { edge: {} },
      outputs: { "ips.txt": { template: "ips.hbs", pool: "edge" }, ...outputs },
      dns: { records: [{ name: "edge.example.com", pool: "edge" }] },
    },
    files,
  );
  world.clusters.main = [node("a", { external: ["192.0.2.1"] })];
  return Object.assign(world, { published: () => readFileSync(join(world.folder, "out/ips.txt"), "utf8") });
}

test("files and records share one read, and time alone changes neither", async () => {
  const world = await setUp();
  expect((await world.sync()).totals.create).toBe(2);
  expect(world.reads).toEqual(["main/nodes"]);
  world.time += 60_000;
  expect((await world.sync()).totals).toMatchObject({ unchanged: 2, update: 0 });
});

test("a changed file carries the time of the change", async () => {
  const world = await setUp();
  await world.sync();
  world.time += 60_000;
  world.clusters.main = [node("a", { external: ["192.0.2.2"] })];
  await world.sync();
  expect(world.published()).toBe("# 2030-01-01T00:01:00.000Z\n192.0.2.2\n");
});

test("a dry run writes nothing", async () => {
  const world = await setUp();
  const report = await world.sync({ dryRun: true, diffs: true });
  expect(report.totals.create).toBe(2);
  expect(report.outputs[0].diff).toContain("+192.0.2.1");
  expect([existsSync(join(world.folder, "out")), world.takeBatches()]).toEqual([false, []]);
});

test("a bad template blocks nothing else", async () => {
  const world = await setUp({ bad: { template: "bad.hbs", pool: "edge" } });
  expect(await world.sync()).toMatchObject({ ok: false, totals: { create: 2, failed: 1 } });
});

test("the last good file stays when the pool empties", async () => {
  const world = await setUp();
  await world.sync();
  world.clusters.main = [];
  expect((await world.sync()).outputs).toMatchObject([
    { action: "held", reason: expect.stringContaining("minNodes") },
  ]);
  expect(world.published()).toContain("192.0.2.1");
});

test("no diff shows a Secret, old or new", async () => {
  const world = await setUp({ key: { template: "secret.hbs", allowSecrets: true } });
  world.clusters.main.push({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "s" },
    data: { key: "Y2FuYXJ5" },
  });
  const first = await world.sync({ diffs: true });
  world.config.outputs.key = { template: "ips.hbs", pool: "edge" };
  const second = await world.sync({ diffs: true });
  expect(second.outputs).toContainEqual(expect.objectContaining({ key: "key", action: "update" }));
  expect(JSON.stringify([first, second])).not.toContain("Y2FuYXJ5");
});

test("an older view does not overwrite a newer file", async () => {
  const world = await setUp();
  const slow = world.runtime();
  const put = slow.store.put.bind(slow.store);
  slow.store.put = async (...write) => {
    slow.store.put = put;
    world.clusters.main = [node("a", { external: ["192.0.2.2"] })];
    await world.sync();
    return put(...write);
  };
  expect((await runPass(slow, { parts: ["outputs"] })).outputs).toMatchObject([{ action: "unchanged" }]);
  expect(world.published()).toContain("192.0.2.2");
});

test("only picks an output, or a zone by name or id, and refuses a typo", async () => {
  const world = await setUp();
  const picked = async (name) => {
    const report = await world.sync({ only: [name], dryRun: true });
    return [report.outputs.length, report.zones.length];
  };
  expect([await picked("ips.txt"), await picked("Example.com."), await picked(world.zoneId)]).toEqual([
    [1, 0],
    [0, 1],
    [0, 1],
  ]);
  await expect(picked("ips.tx")).rejects.toThrow(ConfigError);
});
