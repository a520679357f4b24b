import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { configFiles } from "../../../lib/config/locations.ts";
import { deployErrors } from "../../../lib/deploy/deploy-errors.ts";
import { grantsFor } from "../../../lib/deploy/grants.ts";
import { createWatcher } from "../../../lib/watch/watcher.ts";
import { node } from "../../support/objects.ts";
import { createWorld } from "../../support/world.ts";
import { ingress } from "../workloads.ts";
import { startBackend } from "./backend.ts";

const host = "app.example.com";
const ips = ["127.0.0.1", "127.0.0.2", "127.0.0.3"];
const nodes = ips.map((ip, n) => node(`n${n}`, { external: [ip] }));

async function backends(settings = {}) {
  const first = await startBackend();
  const all = [first, await startBackend(ips[1], first.port), await startBackend(ips[2], first.port)];
  const base = {
    by: "function",
    protocol: "http",
    allowLoopback: true,
    failureThreshold: 1,
    successThreshold: 1,
  };
  return { all, healthCheck: { ...base, port: first.port, ...settings } };
}

async function poolWorld(healthCheck, dns = {}, files = {}) {
  const records = [{ name: host, pool: "edge", healthCheck }];
  const world = await createWorld({ store: "out", pools: { edge: {} }, dns: { records, ...dns } }, files);
  world.clusters.main = nodes;
  return world;
}

const addresses = (world) =>
  Object.values(world.records())
    .flat()
    .filter((value) => ips.includes(value))
    .sort();

function later(world, options = {}) {
  world.time += 60_000;
  return world.sync(options);
}

test("a failing address leaves a balanced host, then its cluster; when all fail, all stay", async () => {
  const { all, healthCheck } = await backends();
  const balance = [{ host, routing: "weighted", healthCheck }];
  const world = await createWorld({
    store: "out",
    dns: { sources: ["ingress"], balance, deleteAfter: "0s" },
  });
  // A loopback address is published only where its author wrote it.
  const stated = (targets) => [ingress("app", host, [], { notes: { target: targets.join() } })];
  world.clusters = { c1: stated([ips[0]]), c2: stated(ips.slice(1)) };
  const hasBranch = () => Object.keys(world.records()).some((key) => key.endsWith(" c2"));
  await later(world);
  expect(addresses(world)).toEqual(ips);
  all[2].status = 503;
  await later(world);
  expect([addresses(world), hasBranch()]).toEqual([ips.slice(0, 2), true]);
  all[1].status = 503;
  await later(world);
  expect([addresses(world), hasBranch()]).toEqual([[ips[0]], false]);
  all[0].status = 503;
  const { problems } = await later(world);
  expect(addresses(world)).toEqual(ips);
  expect(JSON.stringify(problems)).toContain("every address is unhealthy");
});

test("a pool's record loses an address at the threshold, and gets it back", async () => {
  const headers = { "x-token": { file: "token" } };
  const { all, healthCheck } = await backends({ failureThreshold: 2, headers, verifyCertificate: false });
  const world = await poolWorld(healthCheck, {}, { token: "hush\r\n" });
  all[0].status = 503;
  const report = await later(world);
  expect(addresses(world)).toEqual(ips);
  await later(world);
  expect(addresses(world)).toEqual(ips.slice(1));
  all[0].status = 200;
  await later(world);
  expect(addresses(world)).toEqual(ips);
  expect(all[0].requests[0].headers["x-token"]).toBe("hush");
  expect(JSON.stringify(report)).not.toContain("hush");
});

test("--only on another zone keeps a count, and a record's removal drops it", async () => {
  const { all, healthCheck } = await backends({ failureThreshold: 2 });
  const world = await poolWorld(healthCheck, { zones: [{ name: "example.com" }, { name: "example.org" }] });
  world.route53.addZone("example.org");
  world.config.dns.records.push({ name: "app.example.org", pool: "edge", healthCheck });
  const stored = async () => (await world.runtime().store.get("_kubecast/health/prod.json")).body;
  all[0].status = 503;
  await later(world);
  await later(world, { only: ["example.org"] });
  expect(await stored()).toContain(host);
  world.config.dns.records.shift();
  await later(world);
  expect(await stored()).not.toContain(host);
});

test("backends that hang leave time to publish", async () => {
  const { all, healthCheck } = await backends({ timeout: "1m" });
  for (const backend of all) backend.status = 0;
  const world = await poolWorld(healthCheck);
  const { problems } = await world.sync({ deadline: Date.now() + 3000 });
  expect(addresses(world)).toEqual(ips);
  expect(JSON.stringify(problems)).toContain("time ran out");
});

test("a watch of a quiet cluster wakes for probes", async () => {
  const { all, healthCheck } = await backends({ interval: "100ms", failureThreshold: 2 });
  const world = await poolWorld(
    healthCheck,
    {},
    { "cluster.json": JSON.stringify({ kind: "List", items: nodes }) },
  );
  const watcher = createWatcher({
    ...world.runtime().config,
    clusters: { main: { snapshot: join(world.folder, "cluster.json") } },
  });
  const stop = new AbortController();
  const running = watcher.run({ stop: stop.signal, onReport() {} });
  onTestFinished(() => {
    stop.abort();
    return running.finally(watcher.close);
  });
  await vi.waitFor(() => expect(addresses(world)).toEqual(ips), 10_000);
  all[0].status = 503;
  await vi.waitFor(() => expect(addresses(world)).toEqual(ips.slice(1)), 4000);
});

test("a deployment grants, packs or refuses each header's secret", async () => {
  const headers = { a: { ssm: "/probe" }, b: { file: "token" }, c: { env: "PROBE" } };
  const world = await poolWorld({ by: "function", headers });
  const config = { ...world.runtime().config, store: "s3://acme", clusters: {} };
  const mayRead = (name) =>
    JSON.stringify(grantsFor(name, { config, kmsKeys: [] })).includes("parameter/probe");
  expect(["dns", "plan", "render"].map(mayRead)).toEqual([true, true, false]);
  expect(configFiles(config)).toContain(join(world.folder, "token"));
  expect(deployErrors(config, { variables: [], packageCredentials: false, kubeconfigs: new Map() })).toEqual([
    expect.stringContaining("token would be packaged"),
    expect.stringContaining("no variable PROBE"),
  ]);
});
