import fc from "fast-check";
import { expect, test } from "vitest";
import { set } from "../support/world.ts";
import { alb, ingress, settle, worldOf } from "./workloads.ts";

const numRuns = Number(process.env.KUBECAST_TEST_RUNS ?? 25);
const seed = Number(process.env.KUBECAST_TEST_SEED ?? 1);

// Few names, so that objects meet each other and the foreign records.
const hosts = ["a.example.com", "b.example.com", "c.example.com", "example.com"];
const host = fc.constantFrom(...hosts);
const addresses = fc.subarray(["192.0.2.1", "192.0.2.2", "2001:db8::1"]);
const routing = fc.constantFrom(
  { "aws-weight": "1" },
  { "aws-weight": "2" },
  { "aws-weight": "heavy" },
  { "aws-region": "eu-west-1" },
  { "aws-failover": "PRIMARY" },
  { "aws-multi-value-answer": "" },
);
const workload = fc.record({
  host,
  targets: fc.oneof(addresses, fc.constantFrom([alb], ["lb.example.net"], ...hosts.map((each) => [each]))),
  namespace: fc.constantFrom("shop", "blog"),
  created: fc.constantFrom("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"),
  notes: fc
    .tuple(
      fc.constantFrom({}, {}, { alias: "true" }, { alias: "false" }, { ttl: "30" }),
      fc.option(fc.tuple(routing, fc.constantFrom("x", "y")), { freq: 2 }),
    )
    .map(([plain, routed]) => ({ ...plain, ...(routed && { ...routed[0], "set-identifier": routed[1] }) })),
});
const cluster = fc.array(workload, { maxLength: 6 });
const foreignSets = fc.uniqueArray(
  fc.oneof(
    host.map((name) => set(name, "TXT", ['"theirs"'])),
    host.map((name) => set(name, "A", ["198.51.100.1"])),
    host.map((name) => set(name, "A", ["198.51.100.1"], { SetIdentifier: "theirs", Weight: 1 })),
    fc.constant(set("c.example.com", "CNAME", ["theirs.example.net"])),
  ),
  { selector: ({ Name }) => Name, maxLength: 2 },
);
const rules = fc.record({ shared: fc.boolean(), deleteAfter: fc.constantFrom("0s", "2m") });

const objectsOf = (workloads) => workloads.map((each, i) => ingress(`i${i}`, each.host, each.targets, each));

async function check(first, second, foreign, { shared, deleteAfter }) {
  const zones = [{ name: "example.com", shared }];
  // One name stays, which keeps the deletion guard out of it.
  const records = [{ name: "fixed.example.com", type: "TXT", values: ["ours"] }];
  const world = await worldOf([], { zones, records, deleteAfter });
  world.route53.seed(world.zoneId, ...foreign);
  const theirs = world.route53.sets(world.zoneId);
  let accepted = 0;
  world.route53.onChange(() => accepted++);

  for (const workloads of [first, second, second]) {
    world.clusters.main = objectsOf(workloads);
    world.time += 180_000;
    accepted = 0;
    const report = await settle(world);
    expect(report.sent).toBe(accepted);
    expect(world.route53.sets(world.zoneId)).toEqual(expect.arrayContaining(theirs));

    // The only claimant of a name, asking for plain addresses, gets exactly those.
    for (const { host: name, targets, notes } of workloads) {
      const alone = workloads.filter((other) => other.host === name).length === 1;
      const plain = Object.keys(notes).length === 0 && targets[0]?.startsWith("192.");
      const disputed =
        foreign.some(({ Name }) => Name === name) || report.totals.held + report.totals.skipped > 0;
      if (alone && plain && !disputed)
        expect(world.records()[`${name} A`]).toEqual(targets.filter((target) => !target.includes(":")));
    }
  }
}

test("one pass converges, the next sends nothing, and foreign records stay", {
  timeout: numRuns * 4000,
}, async () => {
  await fc.assert(fc.asyncProperty(cluster, cluster, foreignSets, rules, check), { seed, numRuns });
});
