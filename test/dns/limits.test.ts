import { expect, test } from "vitest";
import { gateway, route } from "../support/custom-objects.ts";
import { headless, slice, webPod } from "./sources/workloads.ts";
import { app, told } from "./tenants.ts";
import { annotations, ingress, settle, worldOf } from "./workloads.ts";

const many = <Item>(count: number, make: (at: number) => Item) =>
  Array.from({ length: count }, (_, at) => make(at));
const hosts = (count, label = "h") => many(count, (at) => `${label}${at}.example.com`).join();
const ips = (count) => many(count, (at) => `11.0.${at >> 8}.${at & 255}`);
const wide = (name, count, targets = 1, more = {}) =>
  ingress(name, "", ips(targets), { namespace: "shop", notes: { hostname: hosts(count, name) }, ...more });
const bystander = ingress("app", app, ["192.0.2.1"], { namespace: "blog" });
const limited = (limits) => ({ sources: [{ kind: "ingress", limits }] });

test.each([
  [300, 15_000, "objectTargets"],
  [10_000, 30_000, "objectNames"],
  [10_000, 1, "objectNames"],
])("%i hosts on %i targets keep what they had, and others are published", async (count, targets, key) => {
  const world = await worldOf([wide("big", 2)]);
  await settle(world);
  const before = world.records();
  world.clusters.main = [wide("big", count, targets), bystander];
  expect((await settle(world)).problems).toMatchObject([
    {
      level: "error",
      code: "over-limit",
      source: "ingress shop/big",
      message: expect.stringContaining(`limits.${key}`),
    },
  ]);
  expect(world.records()).toEqual({ ...before, [`${app} A`]: ["192.0.2.1"] });
  world.unreadable.add("main");
  const unread = await settle(world);
  expect(unread.batches).toEqual([]);
  expect(told(unread)).toContain("error over-limit ingress shop/big");
});

test("routes and headless Services are refused before they are multiplied", async () => {
  const named = annotations({ hostname: hosts(10_000) });
  const pods = many(1000, (at) => webPod(`p${at}`, { spec: { hostname: `p${at}` } }));
  const edge = gateway({ metadata: { annotations: annotations({ target: ips(30_000).join() }) } });
  const objects = [edge, route({ metadata: { annotations: named } }), headless(named), slice([]), ...pods];
  const world = await worldOf(objects, { sources: ["gateway", "service"] });
  expect(told(await world.sync()).sort()).toEqual([
    "error over-limit httproute default/app",
    "error over-limit service default/db",
  ]);
});

test("names that are served elsewhere do not count", async () => {
  const notes = { hostname: hosts(5).replaceAll(".com", ".org") };
  const world = await worldOf([ingress("app", app, ips(1), { notes })], limited({ objectNames: 1 }));
  expect(told(await settle(world))).toEqual([]);
});

test("the highest limit of a namespace's entries counts", async () => {
  const world = await worldOf([wide("big", 3)], limited({ objectNames: 2 }));
  world.config.dns.sources.push({ kind: "ingress", namespaces: ["blog"], limits: { objectNames: 3 } });
  expect(told(await settle(world))).toEqual([
    "error over-limit ingress shop/big",
    "warning no-effect source ingress (entry 2)",
  ]);
  world.config.dns.sources[1].namespaces = ["shop"];
  expect(told(await settle(world))).toEqual([]);
  expect(Object.keys(world.records())).toHaveLength(3);
});

test("a full namespace gets no new name, however old the object, and its published ones still move", async () => {
  const world = await worldOf([wide("a", 3)]);
  await settle(world);
  Object.assign(world.config.dns, limited({ namespaceNames: 2 }));
  world.clusters.main = [wide("a", 3, 2), wide("b", 1, 1, { created: "2020-01-01T00:00:00Z" }), bystander];
  expect(told(await settle(world))).toEqual(["error over-limit ingress shop/b"]);
  expect(Object.values(world.records())).toEqual([ips(2), ips(2), ips(2), ["192.0.2.1"]]);
});

test.each([{ namespaceTargets: 10 }, { namespaceNames: 2 }])(
  "past %j the largest objects go first",
  async (limits) => {
    const world = await worldOf([wide("a", 10), wide("b", 1), bystander], limited(limits));
    expect(told(await settle(world))).toEqual(["error over-limit ingress shop/a"]);
    expect(Object.keys(world.records()).sort()).toEqual([`${app} A`, "b0.example.com A"]);
  },
);
