import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configFrom } from "../../lib/config/load.ts";
import { copiesOf, scheduleVariables } from "../../lib/deploy/functions.ts";
import {
  assignmentOf,
  type FunctionIdentity,
  identityOf,
  undeployedSchedules,
} from "../../lib/lambda/assignment.ts";
import { runPass } from "../../lib/pass/pass.ts";
import { startBackend } from "../dns/health/backend.ts";
import { node } from "../support/objects.ts";
import { createWorld, type World } from "../support/world.ts";

const identitiesOf = (config): FunctionIdentity[] =>
  (["render", "dns"] as const).flatMap((base) =>
    copiesOf(base, config).map(({ schedule }) => identityOf(base, scheduleVariables(base, schedule, config))),
  );

const outputs = { a: { template: "a.hbs" }, b: { template: "b.hbs" } };
const zones = [{ name: "example.com" }, { name: "example.org" }];
const configWith = (schedules) => configFrom({ owner: "prod", outputs, dns: { zones }, schedules }, "k.yaml");

/** Each of the four in schedule x, in y or in none. */
const everySplit = [...Array(81).keys()].map((number) => {
  const schedules = {};
  for (const [place, item] of ["a", "b", "example.com", "example.org"].entries()) {
    const name = [undefined, "x", "y"][Math.floor(number / 3 ** place) % 3];
    const section = place < 2 ? "outputs" : "zones";
    if (name)
      schedules[name] = { ...schedules[name], [section]: [...(schedules[name]?.[section] ?? []), item] };
  }
  return configWith(schedules);
});

test("one function runs each output and zone, even if the config has changed since the deployment", () => {
  const results = new Set<string>();
  for (const identities of everySplit.map(identitiesOf)) {
    for (const config of everySplit) {
      const shares = identities.map((identity) => assignmentOf(config, identity));
      const run = shares.flatMap((share) => [...share.outputs, ...share.zones.map(({ name }) => name)]);
      results.add(run.sort().join(" "));
    }
  }
  expect([...results]).toEqual(["a b example.com example.org"]);
});

test("a schedule is known to be undeployed until it has its function", () => {
  const [before, after] = [{ outputs: ["a"] }, { outputs: ["a"], zones: ["example.org"] }].map((x) =>
    configWith({ x }),
  );
  const undeployed = (identities) => identities.flatMap((identity) => undeployedSchedules(after, identity));
  expect([undeployed(identitiesOf(before)), undeployed(identitiesOf(after))]).toEqual([["x"], []]);
});

function invoke(world: World, name: string) {
  const runtime = world.runtime();
  const identity = identitiesOf(runtime.config).find((each) => each.name === name) as FunctionIdentity;
  return runPass(runtime, { share: assignmentOf(runtime.config, identity) }).finally(runtime.close);
}

test("one schedule's queries do not end another's outage", async () => {
  const world = await createWorld(
    { store: "out", outputs, schedules: { x: { outputs: ["a"] } } },
    { "a.hbs": "{{#each (pods)}}{{/each}}.", "b.hbs": "{{#each (services)}}{{/each}}." },
  );
  world.unreadable.add("main/pods");
  const since = new Date(world.time).toISOString();
  for (let round = 0; round < 2; round++, world.time += 60_000) {
    expect((await invoke(world, "render-x")).unread).toMatchObject([{ since }]);
    expect((await invoke(world, "render")).ok).toBe(true);
  }
  // The outage, and the guard's history.
  expect(readdirSync(join(world.folder, "out/_kubecast/clusters"))).toHaveLength(2);
});

test("schedules that count probes at once keep each other's counts, and forget what has left", async () => {
  const backend = await startBackend();
  backend.status = 503;
  const healthCheck = { by: "function", protocol: "http", allowLoopback: true, port: backend.port };
  const others = ["a", "b", "c", "d", "e"];
  const domains = ["example.com", ...others.map((name) => `${name}.example`)];
  const records = domains.map((domain) => ({ name: `app.${domain}`, pool: "edge", healthCheck }));
  const world = await createWorld({
    store: "out",
    pools: { edge: {} },
    dns: { zones: domains.map((name) => ({ name })), records },
    schedules: Object.fromEntries(others.map((name) => [name, { zones: [`${name}.example`] }])),
  });
  for (const domain of domains.slice(1)) world.route53.addZone(domain);
  world.clusters.main = [node("n", { external: ["127.0.0.1"] })];
  async function countsAfterRound() {
    world.time += 60_000;
    await Promise.all(["dns", ...others.map((name) => `dns-${name}`)].map((name) => invoke(world, name)));
    const stored = await world.runtime().store.get("_kubecast/health/prod.json", AbortSignal.timeout(20_000));
    return Object.values<{ against: number }>(JSON.parse(stored?.body ?? "").targets).map(
      (each) => each.against,
    );
  }
  expect(await countsAfterRound()).toEqual([1, 1, 1, 1, 1, 1]);
  records.pop();
  expect(await countsAfterRound()).toEqual([2, 2, 2, 2, 2]);
});

test("a schedule deletes only its own unused checks, while another's zone is yet to be created", async () => {
  const healthCheck = { protocol: "tcp", port: 443 };
  const world = await createWorld({
    store: "out",
    pools: { edge: {} },
    dns: {
      zones: [...zones, { name: "example.net", create: true }],
      records: zones.map(({ name }) => ({ name: `app.${name}`, pool: "edge", healthCheck })),
    },
    schedules: { x: { zones: ["example.org"] }, y: { zones: ["example.net"] } },
  });
  world.route53.addZone("example.org");
  const checked = () => world.route53.healthChecks.all().map((each) => each.HealthCheckConfig.IPAddress);
  world.clusters.main = [node("n", { external: ["192.0.2.1"] })];
  await Promise.all([invoke(world, "dns"), invoke(world, "dns-x")]);
  world.clusters.main = [node("n", { external: ["192.0.2.2"] })];
  world.time += 86_400_000;
  Object.assign(world.config.dns, { deleteAfter: "0s", maxDeletePercent: 100 });
  expect((await invoke(world, "dns")).problems).toEqual([]);
  expect(checked().sort()).toEqual(["192.0.2.1", "192.0.2.2"]);
  await invoke(world, "dns-x");
  expect(checked()).toEqual(["192.0.2.2", "192.0.2.2"]);
});
