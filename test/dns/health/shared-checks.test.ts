import { expect, test } from "vitest";
import { scopeOf } from "../../../lib/dns/health/route53-checks.ts";
import { contentDigest, markerName, markerSet, parseMarker } from "../../../lib/dns/model/marker.ts";
import { sha256 } from "../../../lib/util/digest.ts";
import { createWorld } from "../../support/world.ts";
import { ingress, settle } from "../workloads.ts";

const balancers = [1, 2, 3].map((n) => `web-${n}.eu-west-1.elb.amazonaws.com`);

async function hostsOnBalancers(count: number) {
  const balance = [{ host: "*.example.com", routing: "weighted", healthCheck: { path: "/healthz" } }];
  const world = await createWorld({ dns: { sources: ["ingress"], balance, deleteAfter: "0s" } });
  const objects = (target) =>
    Array.from({ length: count }, (_, n) => ingress(`h${n}`, `h${n}.example.com`, [target]));
  world.clusters = Object.fromEntries(balancers.map((target, n) => [`c${n}`, objects(target)]));
  const checks = () => world.route53.healthChecks.all();
  const branches = () => world.route53.sets(world.zoneId).filter(({ Weight }) => Weight);
  const targetOf = (id) => checks().find(({ Id }) => Id === id)?.HealthCheckConfig.FullyQualifiedDomainName;
  const unchecked = [];
  const look = () =>
    unchecked.push(
      ...branches().filter((set) => `${targetOf(set.HealthCheckId)}.` !== set.AliasTarget.DNSName),
    );
  world.route53.before("DeleteHealthCheck", look);
  return Object.assign(world, { balance, checks, branches, unchecked, look });
}

/** Gives each host's targets checks of their own, as the release did. */
function unshare({ route53, zoneId, branches, checks, markers }) {
  const shared = checks();
  for (const set of branches()) {
    const subject = sha256(`${set.Name} ${set.SetIdentifier}`).slice(0, 16);
    const { Id } = route53.healthChecks.create({
      CallerReference: `kubecast1-${scopeOf("prod", zoneId)}-${subject}-HTTPS-482136-0`,
      HealthCheckConfig: shared.find(({ Id }) => Id === set.HealthCheckId).HealthCheckConfig,
    });
    const own = { ...set, HealthCheckId: Id };
    const at = markerName("example.com", set.Name.slice(0, -1), set.SetIdentifier);
    const marker = parseMarker(markers().find(({ Name }) => Name === `${at}.`));
    const types = { ...marker.types, [set.Type]: contentDigest(own) };
    route53.seed(zoneId, own, markerSet(at, { ...marker, types }));
  }
  for (const { Id } of shared) route53.healthChecks.delete(Id);
}

test("70 hosts on 3 load balancers need 3 checks", { timeout: 60_000 }, async () => {
  const world = await hostsOnBalancers(70);
  expect((await world.sync({ dryRun: true })).zones[0].healthChecks).toMatchObject({ create: 3 });
  expect((await settle(world)).problems).toEqual([]);
  world.look();
  expect([world.checks().length, world.unchecked]).toEqual([3, []]);
});

test("released checks are joined with no new check and no unchecked moment, also after a failed write", async () => {
  const world = await hostsOnBalancers(8);
  await world.sync();
  unshare(world);
  expect(world.checks()).toHaveLength(24);
  world.route53.healthChecks.quota = 24;
  world.route53.onChange(world.look);
  world.route53.inject({ action: "ChangeResourceRecordSets", fault: "server-error", times: 1 });
  world.route53.inject({ action: "DeleteHealthCheck", fault: "server-error", skip: 5, times: 4 });
  await world.sync();
  await settle(world);
  expect([world.checks().length, world.unchecked]).toEqual([3, []]);
  expect(world.checks().every(({ CallerReference }) => CallerReference.endsWith("-482136-0"))).toBe(true);
});

test("a shared check is updated when all of its hosts ask, and left to the others when one does", async () => {
  const world = await hostsOnBalancers(3);
  await world.sync();
  world.route53.onChange(world.look);
  world.balance[0].healthCheck.path = "/up";
  expect((await settle(world)).zones[0].healthChecks).toEqual({ create: 0, update: 3, delete: 0 });

  world.balance.push({ host: "h0.example.com", routing: "weighted", healthCheck: { path: "/own" } });
  world.route53.healthChecks.quota = 3;
  expect((await world.sync()).problems[0].message).toContain("keeps its old check");
  world.route53.healthChecks.quota = 6;
  expect((await settle(world)).zones[0].healthChecks).toEqual({ create: 3, update: 0, delete: 0 });
  world.route53.setHealth(
    ({ ResourcePath, FullyQualifiedDomainName }) =>
      ResourcePath === "/up" || FullyQualifiedDomainName === balancers[0],
  );
  expect(["h0", "h1"].map((name) => world.route53.resolve(`${name}.example.com`, "A").length)).toEqual([
    1, 3,
  ]);
  expect(world.unchecked).toEqual([]);
});

test("a shared check goes with its last host", async () => {
  const world = await hostsOnBalancers(2);
  await world.sync();
  for (const left of [3, 2]) {
    world.clusters.c0.shift();
    await settle(world);
    expect([world.checks().length, world.unchecked]).toEqual([left, []]);
  }
});
