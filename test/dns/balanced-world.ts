// Worlds with a balanced host, and what its clients are answered after every batch.
import { expect, onTestFinished, vi } from "vitest";
import * as apply from "../../lib/dns/apply/batches.ts";
import { createWorld, type World } from "../support/world.ts";
import { ingress } from "./workloads.ts";

export const host = "app.example.com";

export const clients = {
  FR: { country: "FR", continent: "EU", region: "eu-west-3" },
  DE: { country: "DE", continent: "EU", region: "eu-central-1" },
  OH: { country: "US", subdivision: "OH", continent: "NA", region: "us-east-2" },
  CA: { country: "US", subdivision: "CA", continent: "NA", region: "us-west-1" },
  MX: { country: "MX", continent: "NA", region: "us-west-1" },
  JP: { country: "JP", continent: "AS", region: "ap-northeast-1" },
};

/** For each client, the percentage of each answer. An answer is its values joined by spaces, so none is "". */
export function answers(route53: World["route53"], name = host, type = "A") {
  const sharesOf = (client) =>
    route53
      .resolve(name, type, client)
      .map((each) => [each.values.join(" "), Math.round(each.probability * 100)]);
  return Object.fromEntries(
    Object.entries(clients).map(([key, client]) => [key, Object.fromEntries(sharesOf(client))]),
  );
}

/** What `answers` gives if all but `others` are answered with `usual`. A string is the only answer. */
export function everyone(usual, others = {}) {
  const shares = (answer) => (typeof answer === "string" ? { [answer]: 100 } : answer);
  return Object.fromEntries(Object.keys(clients).map((key) => [key, shares(others[key] ?? usual)]));
}

/** Sends each write alone, as happens when a batch ends at the worst place. Returns the way to undo it. */
export function sendApart(): () => void {
  const { applyWrites } = apply;
  const spy = vi.spyOn(apply, "applyWrites").mockImplementation(async (job) => {
    for (const write of job.writes) {
      if (!job.outcomes.has(write.id)) await applyWrites({ ...job, writes: [write] });
    }
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

/** Gives each cluster one Ingress for `name`, with these targets. */
export function serve(world: World, targets: Record<string, string[]>, name = host): void {
  for (const [cluster, own] of Object.entries(targets)) world.clusters[cluster] = [ingress("app", name, own)];
}

export async function balancedWorld(clusters: object, entry: object = {}, dns: object = {}, asked = host) {
  const world = await createWorld({
    clusters,
    dns: { sources: ["ingress"], balance: [{ host, ...entry }], deleteAfter: "0s", ...dns },
  });
  world.clusters = Object.fromEntries(Object.keys(clusters).map((name) => [name, []]));
  const look = () => ["A", "AAAA"].map((type) => answers(world.route53, asked, type));
  const seen = [];
  world.route53.onChange(() => seen.push(look()));

  /** One pass. After no batch may a family that both ends serve lack an answer, or have a stale one. */
  async function pass() {
    const before = look();
    seen.length = 0;
    const report = await world.sync();
    const after = look();
    // The old routes may lead to a cluster's new addresses, even if it ends as a standby.
    const targets = Object.values(world.clusters)
      .flat()
      .flatMap(({ status }) => status.loadBalancer.ingress.flatMap(Object.values));
    const given = (family): string[] => Object.values(family).flatMap(Object.keys);
    for (const [family, start] of before.entries()) {
      const ends = [...given(start), ...given(after[family])];
      if (ends.includes("")) continue;
      const known = [...ends.flatMap((answer) => answer.split(" ")), ...targets];
      const during = seen.flatMap((each) => given(each[family])).flatMap((answer) => answer.split(" "));
      expect(during.filter((value) => !known.includes(value))).toEqual([]);
    }
    return report;
  }

  /** A pass that leaves the next nothing to send. */
  async function move() {
    const report = await pass();
    world.takeBatches();
    await world.sync();
    expect(world.takeBatches()).toEqual([]);
    return report;
  }

  const innerNames = () => Object.keys(world.records()).filter((key) => key.includes(".kubecast-lb."));
  return Object.assign(world, {
    pass,
    move,
    innerNames,
    answers: (type = "A") => answers(world.route53, asked, type),
  });
}
