// The plan as a value: what it holds, what each step needs, and that nothing else writes.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { runPass } from "../../lib/pass/pass.ts";
import { startBackend } from "../dns/health/backend.ts";
import { ingress } from "../dns/workloads.ts";
import { node } from "../support/objects.ts";
import { actions, createWorld, set } from "../support/world.ts";

const ip = (n) => `192.0.2.${n}`;
const password = "correct-horse";
const secret = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "db", namespace: "default" },
  data: { password: btoa(password) },
};

async function planOf(world, options = {}) {
  const plans = [];
  const report = await world.sync({ dryRun: true, onPlan: (plan) => plans.push(plan), ...options });
  return { plan: plans[0], plans, report };
}

/** `[what a step is about, ...what it needs]`, with ids made readable. */
function stepsOf({ state, probeCounts, zones, files }) {
  const labelled = [
    ...state.map((step) => [step, step.about]),
    ...(probeCounts ? [[probeCounts, "probe counts"]] : []),
    ...zones.flatMap((zone) => [
      ...(zone.create ? [[{ id: zone.id, needs: [] }, "new zone"]] : []),
      ...zone.checks.create.map((step) => [step, `check ${step.target}`]),
      ...zone.records.filter(({ reports }) => reports.length > 0).map((step) => [step, step.name]),
      ...zone.checks.delete.map((step) => [step, "spare check"]),
    ]),
    ...files.filter(({ report }) => report.action !== "unchanged").map((step) => [step, step.id]),
  ];
  const labels = new Map(labelled.map(([step, label]) => [step.id, label]));
  expect(labels.size).toBe(labelled.length);
  return labelled.map(([step, label]) => [
    label,
    ...step.needs.map((id) => labels.get(id) ?? `unknown ${id}`),
  ]);
}

async function everyKindOfWrite() {
  const backend = await startBackend();
  backend.status = 503;
  const probe = { by: "function", protocol: "http", port: backend.port, allowLoopback: true };
  const world = await createWorld(
    {
      store: "out",
      pools: { edge: {}, local: { selector: "none", minNodes: 0, staticIPs: ["127.0.0.1"] } },
      outputs: { ips: { template: "ips.hbs", pool: "edge" }, db: { template: "db.hbs", allowSecrets: true } },
      dns: {
        zones: [{ name: "example.com" }, { name: "new.example.com", create: true }],
        sources: ["ingress"],
        records: [
          {
            name: "edge.example.com",
            pool: "edge",
            healthCheck: { by: "route53", protocol: "tcp", port: 443 },
          },
          { name: "local.example.com", pool: "local", healthCheck: probe },
          { name: "a.new.example.com", type: "A", values: [ip(9)] },
          { name: "fixed.example.com", type: "A", values: [ip(9)] },
        ],
      },
    },
    {
      "ips.hbs": "{{#each pool.allIPs}}{{this}} {{/each}}",
      "db.hbs": "{{#each (secrets)}}{{base64Decode data.password}}{{/each}}",
    },
  );
  world.clusters.main = [
    node("n1", { external: [ip(1)] }),
    ingress("shop", "shop.example.com", [ip(2)]),
    secret,
  ];
  return world;
}

test("one plan holds every write of a pass, each with the steps that it needs", async () => {
  const { plans, plan } = await planOf(await everyKindOfWrite());
  const [edge, local, sources] = ["pool edge", "pool local", "sources"].map(
    (each) => `${each} in cluster main`,
  );
  expect(plans).toHaveLength(1);
  expect(stepsOf(plan).sort()).toEqual([
    ["a.new.example.com", "new zone"],
    [`check ${ip(1)}`, edge],
    ["edge.example.com", edge, `check ${ip(1)}`],
    ["file db"],
    ["file ips", edge],
    ["fixed.example.com"],
    ["local.example.com", local, "probe counts"],
    ["new zone"],
    ["new.example.com", "new zone"],
    [edge],
    [local],
    ["probe counts"],
    ["shop.example.com", sources],
    [sources],
  ]);
});

test("a plan is plain data, holds no Secret, and does not depend on the order of its inputs", async () => {
  const world = await everyKindOfWrite();
  const { plan } = await planOf(world);
  const text = JSON.stringify(plan);
  expect(JSON.parse(text)).toEqual(plan);
  for (const form of [password, btoa(password)]) expect(text).not.toContain(form);

  world.clusters.main.reverse();
  world.config.dns.zones.reverse();
  world.config.outputs = Object.fromEntries(Object.entries(world.config.outputs).reverse());
  expect(JSON.stringify((await planOf(world)).plan)).toBe(text);
});

test("until a plan is applied nothing is written, and then the next one is empty", async () => {
  const world = await everyKindOfWrite();
  const untouched = [];
  const onPlan = () =>
    untouched.push(
      !existsSync(join(world.folder, "out")) &&
        world.route53.calls.every(({ action }) => /^(List|Get)/.test(action)),
    );
  await world.sync({ onPlan });
  // The second plan is for the zone that the first has created.
  expect(untouched).toEqual([true, false]);
  expect(readFileSync(join(world.folder, "out/db"), "utf8")).toBe(password);
  expect(stepsOf((await planOf(world)).plan)).toEqual([]);
});

test("a step that fails holds those that need it, and no others", async () => {
  const records = [
    { name: "edge.example.com", pool: "edge" },
    { name: "fixed.example.com", type: "A", values: [ip(9)] },
  ];
  const world = await createWorld({
    store: "out",
    pools: { edge: {} },
    dns: { records, sources: ["ingress"] },
  });
  const objects = (n) => [node("n", { external: [ip(n)] }), ingress("shop", "shop.example.com", [ip(n)])];
  world.clusters.main = objects(1);
  await world.sync();

  world.clusters.main = objects(2);
  records[1].values = [ip(8)];
  const runtime = world.runtime();
  const put = runtime.store.put.bind(runtime.store);
  runtime.store.put = (key, write, signal) =>
    write.body.includes('"about":"pool edge') ? Promise.reject(new Error("denied")) : put(key, write, signal);
  const report = await runPass(runtime).finally(runtime.close);
  expect(actions(report)).toEqual([
    "held edge.example.com A",
    "update fixed.example.com A",
    "update shop.example.com A",
  ]);
  expect(report).toMatchObject({ ok: false, problems: [{ level: "error", code: "state-not-stored" }] });
  expect(world.records()["edge.example.com A"]).toEqual([ip(1)]);
});

test("a delegation needs the records that it would hide, and waits if one is refused", async () => {
  const records = ["a", "b"].map((label) => ({
    name: `${label}.sub.example.com`,
    type: "A",
    values: [ip(1)],
  }));
  const zones = [{ name: "example.com" }, { name: "sub.example.com", create: true }];
  const world = await createWorld({ dns: { zones, records } });
  world.route53.addZone("sub.example.com");
  world.route53.seed(world.zoneId, set("a.sub.example.com.", "A", [ip(1)]));
  expect(stepsOf((await planOf(world)).plan)).toContainEqual(["sub.example.com", "a.sub.example.com"]);

  const runtime = world.runtime();
  const [, child] = await runtime.zones();
  const change = child.change;
  child.change = (changes, signal) =>
    JSON.stringify(changes).includes("a.sub")
      ? change([...changes, ...changes], signal)
      : change(changes, signal);
  const report = await runPass(runtime).finally(runtime.close);
  expect(actions(report)).toEqual([
    "failed sub.example.com NS",
    "failed a.sub.example.com A",
    "create b.sub.example.com A",
  ]);
  expect(world.records()).not.toHaveProperty(["sub.example.com NS"]);
});

test.each([
  ["dns", ["shop.example.com", "file quick"]],
  ["outputs", ["file quick"]],
])("a file whose query hangs gets a later plan, and holds up no %s", async (part, first) => {
  const outputs = { quick: { template: "quick.hbs" }, pods: { template: "pods.hbs" } };
  const world = await createWorld(
    { store: "out", outputs, dns: { sources: ["ingress"] } },
    { "quick.hbs": "quick", "pods.hbs": "pods{{#each (pods)}} {{metadata.name}}{{/each}}" },
  );
  world.clusters.main = [ingress("shop", "shop.example.com", [ip(1)])];
  const runtime = world.runtime();
  const { reader } = runtime.clusters;
  const written = vi.waitUntil(() => existsSync(join(world.folder, "out/quick")), 50_000);
  runtime.clusters.reader = (signal) => {
    const real = reader(signal);
    const read = (query) =>
      query.resource === "pods" ? written.then(() => real.read(query)) : real.read(query);
    return { ...real, read };
  };
  const steps = [];
  const onPlan = (plan) =>
    steps.push(
      stepsOf(plan)
        .map(([label]) => label)
        .filter((label) => !label.startsWith("sources")),
    );
  const report = await runPass(runtime, { parts: ["outputs", part], onPlan }).finally(runtime.close);
  expect(steps).toEqual([first, ["file pods"]]);
  expect(report).toMatchObject({ ok: true, totals: { create: first.length + 1 } });
});

const shop = (host = "shop.example.com", targets = [ip(1)], options = {}) =>
  ingress("shop", host, targets, options);
const object = (kind, apiVersion, more = {}) => ({
  apiVersion,
  kind,
  ...more,
  metadata: { name: "shop", namespace: "default", ...more.metadata },
});
const named = { annotations: { "external-dns.kubernetes.io/hostname": "shop.example.com" } };
const route = (spec) => object("HTTPRoute", "gateway.networking.k8s.io/v1", { spec });
const name = "shop.example.com";

test.each([
  [{ annotationSelector: "team=a" }, shop(), "filtered", undefined, "annotationSelector"],
  [{ ingressClasses: ["edge"] }, shop(), "filtered", undefined, "ingressClasses"],
  [{}, shop(name, [ip(1)], { notes: { controller: "other" } }), "other-controller", undefined, '"other"'],
  [{}, shop(""), "no-names", undefined, "no name"],
  [{}, shop("shop.example.org"), "outside-zones", "shop.example.org", "dns.zones"],
  [{ excludeDomains: [name] }, shop(), "domain-not-allowed", name, "excludeDomains"],
  [{ types: ["AAAA"] }, shop(), "filtered", name, "A is not among types"],
  [{ zones: ["private"] }, shop(), "no-zone", name, "zones"],
  [{}, shop(name, []), "no-address", name, "no address"],
  [{}, shop(name, [ip(1)], { notes: { ttl: "soon" } }), "invalid-object", undefined, "ttl"],
  [{}, shop(name, ["not a host!"]), "invalid-object", name, "not a host"],
  [
    { kind: "service", serviceTypes: ["NodePort"] },
    object("Service", "v1"),
    "filtered",
    undefined,
    "serviceTypes",
  ],
  [
    { kind: "service" },
    object("Service", "v1", { metadata: named }),
    "filtered",
    undefined,
    "publishClusterIP",
  ],
  [{ kind: "pod" }, object("Pod", "v1", { status: { phase: "Failed" } }), "filtered", undefined, "finished"],
  [{ kind: "gateway" }, route({}), "not-attached", undefined, "parent"],
  [
    { kind: "gateway", gateways: ["a"] },
    route({ parentRefs: [{ name: "b" }] }),
    "filtered",
    undefined,
    "gateways",
  ],
])("%j keeps why it leaves out %#", async (source, item, code, host, reason) => {
  const world = await createWorld({ dns: { sources: [{ kind: "ingress", ...source }] } });
  world.clusters.main = [item];
  const { plan } = await planOf(world);
  expect(plan.zones[0].records).toEqual([]);
  expect(plan.unpublished).toEqual([
    {
      source: `${item.kind.toLowerCase()} default/shop`,
      code,
      name: host,
      reason: expect.stringContaining(reason),
    },
  ]);
});

test("of two objects that want one name, the loser has a reason and the winner none", async () => {
  const world = await createWorld({ dns: { sources: ["ingress"] } });
  world.clusters.main = [shop(), shop(name, [ip(2)], { namespace: "late", created: "2029-06-01T00:00:00Z" })];
  const { plan } = await planOf(world);
  expect([...plan.unpublished, ...plan.zones[0].unpublished]).toEqual([
    {
      source: "ingress late/shop",
      name,
      code: "name-conflict",
      reason: expect.stringContaining("default/shop"),
    },
  ]);
});
