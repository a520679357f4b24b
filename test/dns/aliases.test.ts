import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { actions, set } from "../support/world.ts";
import { alb, ingress, setsAt, settle, steps, worldOf } from "./workloads.ts";

const app = "app.example.com";
const origin = "origin.example.com";
const ip = ["192.0.2.1"];
const cloudFront = "d111.cloudfront.net";
const aliasTo = (name, target) =>
  ingress(name, `${name}.example.com`, [target], { notes: { alias: "true" } });
const reasons = (report) => report.zones[0].changes.map(({ reason }) => reason).join("\n");

test.each([
  [alb, "Z32O12XQLNTSW2", true],
  ["net-1.elb.eu-west-1.amazonaws.com", "Z2IFOLAFXWLO4F", true],
  [cloudFront, "Z2FDTNDATAQYW2", false],
  ["a123.awsglobalaccelerator.com", "Z2BJ6XQ5FK7U4H", true],
])("%s becomes an alias, at the apex too", async (target, HostedZoneId, EvaluateTargetHealth) => {
  const records = [{ name: "fixed.example.com", alias: `${target.toUpperCase()}.` }];
  const world = await worldOf([ingress("a", app, [target]), ingress("b", "example.com", [target])], {
    records,
  });
  await settle(world);
  const AliasTarget = { DNSName: `${target}.`, HostedZoneId, EvaluateTargetHealth };
  for (const name of [app, "example.com", "fixed.example.com"]) {
    expect(setsAt(world, name).filter((each) => each.AliasTarget)).toMatchObject([
      { Type: "A", AliasTarget },
      { Type: "AAAA", AliasTarget },
    ]);
  }
});

test("a record's type and evaluateTargetHealth shape its alias", async () => {
  const records = [{ name: app, alias: alb, type: "A", evaluateTargetHealth: false }];
  const world = await worldOf([], { records });
  await settle(world);
  expect(setsAt(world, app)).toMatchObject([{ Type: "A", AliasTarget: { EvaluateTargetHealth: false } }]);
});

test("alias: false on a source gives CNAMEs, unless an object says otherwise", async () => {
  const sources = [{ kind: "ingress", alias: false }];
  const world = await worldOf([ingress("app", app, [alb]), aliasTo("b", alb)], { sources });
  await settle(world);
  expect(Object.keys(world.records())).toEqual([`${app} CNAME`, "b.example.com A", "b.example.com AAAA"]);
});

test("a name in the zone is a CNAME's target unless an alias is asked for, or needed at the apex", async () => {
  const world = await worldOf([
    aliasTo("app", origin),
    ingress("apex", "example.com", [origin]),
    ingress("www", "www.example.com", [origin]),
    ingress("origin", origin, ip),
  ]);
  expect((await settle(world)).batches).toHaveLength(1);
  expect(world.records()).toEqual({
    "example.com A": [`alias ${origin}.`],
    [`${app} A`]: [`alias ${origin}.`],
    [`${origin} A`]: ip,
    "www.example.com CNAME": [origin],
  });
});

test("an alias follows the types of a foreign target, and of the claim that wins its target", async () => {
  const world = await worldOf([
    aliasTo("a", "theirs.example.com"),
    aliasTo("b", origin),
    ingress("old", origin, ["lb.example.net"], { namespace: "one", created: "2020-01-01T00:00:00Z" }),
    ingress("new", origin, ip, { namespace: "two" }),
  ]);
  world.route53.seed(world.zoneId, set("theirs.example.com", "AAAA", ["2001:db8::1"]));
  await settle(world);
  expect(Object.keys(world.records()).slice(0, 2)).toEqual(["a.example.com AAAA", "b.example.com CNAME"]);
});

test.each([
  ["AAAA", "2001:db8::1"],
  ["CNAME", "lb.example.net"],
])("a chain of aliases changes to %s in one batch with its target", async (type, target) => {
  const chain = [aliasTo("a", "z.example.com"), aliasTo("z", origin)];
  const world = await worldOf([...chain, ingress("origin", origin, ip)]);
  await settle(world);
  world.clusters.main = [...chain, ingress("origin", origin, [target])];
  expect((await settle(world)).batches).toHaveLength(1);
  expect(Object.keys(world.records())).toEqual(
    ["a", "origin", "z"].map((name) => `${name}.example.com ${type}`),
  );
});

test.each([
  ["an unknown target", [aliasTo("app", "lb.example.net")], "neither in this zone nor a known AWS target"],
  ["a missing target", [aliasTo("app", origin)], "has no address records"],
  ["itself", [aliasTo("app", app)], "loop"],
  ["a loop", [aliasTo("app", origin), aliasTo("origin", app)], "loop"],
])("an alias to %s is refused locally, and the name keeps its answer", async (_, objects, reason) => {
  const world = await worldOf([ingress("app", app, ip)]);
  await settle(world);
  world.clusters.main = objects;
  const report = await settle(world);
  expect(report).toMatchObject({ ok: false, batches: [] });
  expect(reasons(report)).toContain(reason);
});

test("the apex takes no CNAME to an unknown host", async () => {
  const report = await settle(await worldOf([ingress("app", "example.com", ["lb.example.net"])]));
  expect(reasons(report)).toContain("apex cannot be a CNAME");
});

test("a private zone gets a CNAME to CloudFront", async () => {
  const world = await worldOf([ingress("app", "app.example.org", [cloudFront])], {
    zones: [{ name: "example.org" }],
  });
  const id = world.route53.addZone("example.org", { private: true });
  await settle(world);
  expect(world.records(id)).toEqual({ "app.example.org CNAME": [cloudFront] });
});

test("a target that leaves stays while an alias points at it, and goes after the alias", async () => {
  const others = ["x", "y"].map((name) => ingress(name, `${name}.example.com`, ip));
  const world = await worldOf([
    ...others,
    aliasTo("app", "mid.example.com"),
    aliasTo("mid", origin),
    ingress("origin", origin, ip),
  ]);
  await settle(world);
  for (const pointer of [aliasTo("app", "mid.example.com"), ingress("app", app, [])]) {
    world.clusters.main = [...others, pointer];
    const report = await settle(world);
    expect(report).toMatchObject({ ok: true, batches: [] });
    expect(reasons(report)).toContain("an alias points at it");
  }
  world.clusters.main = others;
  expect((await settle(world)).batches).toHaveLength(1);
  expect(Object.keys(world.records())).toHaveLength(2);
});

test("a target keeps the type that a departing alias needs, until the alias is deleted", async () => {
  const world = await worldOf([aliasTo("app", origin), ingress("origin", origin, ip)], { deleteAfter: "2m" });
  await settle(world);
  world.clusters.main = [ingress("origin", origin, ["2001:db8::1"])];
  expect(actions(await settle(world))).toEqual([
    `delete-later ${app} A`,
    `skip ${origin} A`,
    `create ${origin} AAAA`,
  ]);
  world.time += 120_000;
  await settle(world);
  expect(Object.keys(world.records())).toEqual([`${origin} AAAA`]);
});

test("a foreign alias keeps its target", async () => {
  const world = await worldOf([ingress("origin", origin, ip)]);
  await settle(world);
  const AliasTarget = { DNSName: origin, HostedZoneId: world.zoneId, EvaluateTargetHealth: false };
  world.route53.seed(world.zoneId, { Name: app, Type: "A", AliasTarget });
  world.clusters.main = [];
  expect(actions(await settle(world))).toEqual([`skip ${origin} A`]);
});

test("an alias becomes addresses in one batch", async () => {
  const world = await worldOf([ingress("app", app, [alb])]);
  await settle(world);
  world.clusters.main = [ingress("app", app, ip)];
  expect(steps((await settle(world)).batches)).toEqual([["DELETE AAAA", "DELETE A", "CREATE A"]]);
});

test.each([
  [undefined, "THISZONE"],
  ["Z123", "Z123"],
])("a file zone with the id %s holds aliases", async (id, own) => {
  const objects = [aliasTo("app", origin), ingress("origin", origin, [alb])];
  const world = await worldOf(objects, { zones: [{ name: "example.com", file: "zone.json", id }] });
  await world.sync();
  expect(actions(await world.sync())).toEqual([]);
  const sets = JSON.parse(readFileSync(join(world.folder, "zone.json"), "utf8")).ResourceRecordSets;
  expect(sets.flatMap((each) => each.AliasTarget?.HostedZoneId ?? [])).toEqual([
    own,
    own,
    "Z32O12XQLNTSW2",
    "Z32O12XQLNTSW2",
  ]);
});

test.each([
  [
    ["A", "AAAA"],
    ["A", "AAAA"],
  ],
  [["A", "CNAME"], ["A"]],
  [["CNAME"], ["CNAME"]],
  [["TXT"], []],
])("with types %j, a load balancer is published as %j", async (types, published) => {
  const world = await worldOf([ingress("a", app, [alb])], { sources: [{ kind: "ingress", types }] });
  await settle(world);
  expect(setsAt(world, app).map((each) => each.Type)).toEqual(published);
});
