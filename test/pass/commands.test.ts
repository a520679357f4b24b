import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { configFrom } from "../../lib/config/load.ts";
import { runPass } from "../../lib/pass/pass.ts";
import { FolderStore } from "../../lib/store/folder.ts";
import { rememberDestinations } from "../../lib/watch/remember.ts";
import { node } from "../support/objects.ts";
import { createWorld } from "../support/world.ts";

const reload = ["sh", "-c", "echo r >> reloads; test ! -e broken"];

async function setUp(more = {}) {
  const output = { template: "ips.hbs", pool: "edge", reload };
  const world = await createWorld(
    { pools: { edge: {} }, outputs: { a: { ...output, check: "! grep -q 2.66 {}", ...more }, b: output } },
    { "ips.hbs": "{{timestamp}} {{#each pool.allIPs}}{{this}}{{/each}}" },
  );
  const at = (name) => join(world.folder, name);
  const read = (name) => (existsSync(at(name)) ? readFileSync(at(name), "utf8") : "");
  const moveTo = (last) => {
    world.time += 1000;
    world.clusters.main = [node("a", { external: [`192.0.2.${last}`] })];
  };
  moveTo(1);
  return Object.assign(world, { at, read, moveTo, reloads: () => read("reloads").length / 2 });
}

const sync = async (world, options) => (await world.sync({ parts: ["outputs"], ...options })).outputs;

test("plan runs nothing, sync reloads once, and a rejected render stays out", async () => {
  const world = await setUp();
  await sync(world, { dryRun: true });
  expect(world.reloads()).toBe(0);
  expect(await sync(world)).toMatchObject([{ action: "create" }, { action: "create" }]);
  world.moveTo(66);
  expect(await sync(world)).toMatchObject([{ action: "failed" }, { action: "failed" }]);
  world.moveTo(1);
  expect(await sync(world)).toMatchObject([{ action: "unchanged" }, { action: "unchanged" }]);
  expect(world.reloads()).toBe(1);
});

test("a failed reload is followed by one of the old files, and is owed when the content is back as it was", async () => {
  const world = await setUp();
  await sync(world);
  writeFileSync(world.at("broken"), "");
  world.moveTo(2);
  expect((await sync(world))[0].reason).toContain("the reload exited with status 1");
  rmSync(world.at("broken"));
  world.moveTo(1);
  expect((await sync(world))[0]).toMatchObject({
    action: "unchanged",
    reason: "ran the reload that was owed",
  });
  expect(world.reloads()).toBe(4);
});

test("a wrong mode is repaired", async () => {
  const world = await setUp({ mode: "0640" });
  await sync(world);
  chmodSync(world.at("out/a"), 0o666);
  expect(await sync(world)).toMatchObject([{ action: "update" }, { action: "unchanged" }]);
});

test("a write that came after the observation makes the pass start over", async () => {
  const world = await setUp({ check: "test -s {} && { test -e out/a || echo rival > out/a; }" });
  expect(await sync(world)).toMatchObject([{ action: "update" }, { action: "create" }]);
  expect([world.reads.length, world.reloads()]).toEqual([2, 1]);
});

test("a watch is not surprised by its own installations", async () => {
  const world = await setUp();
  const onSurprise = vi.fn();
  const { runtime } = rememberDestinations(world.runtime(), onSurprise);
  await runPass(runtime, { parts: ["outputs"] });
  onSurprise.mockClear();
  for (const last of [2, 66, 3]) {
    world.moveTo(last);
    await runPass(runtime, { parts: ["outputs"] });
  }
  expect([onSurprise.mock.calls, world.reloads()]).toEqual([[], 3]);
});

test("a store can keep its own files elsewhere", async () => {
  const world = await setUp();
  const store = new FolderStore(world.at("out"), world.at("state"));
  await runPass({ ...world.runtime(), store }, { parts: ["outputs"] });
  expect([readdirSync(world.at("out")), readdirSync(world.at("state"))]).toEqual([
    ["a", "b"],
    ["clusters", "meta"],
  ]);
});

test.each([
  [{ reload: "true" }, "s3://b/p", "k.yaml", "needs a folder store"],
  [{ reload: "true" }, "/srv", "s3://b/k.yaml", "only from a config on this host"],
  [{ reload: [] }, "out", "k.yaml", "must not be empty"],
  [{ mode: 644 }, "out", "k.yaml", "put it in quotes"],
])("%j with the store %s in %s is refused", (keys, store, location, message) => {
  expect(() => configFrom({ store, outputs: { a: { template: "t", ...keys } } }, location)).toThrow(message);
});
