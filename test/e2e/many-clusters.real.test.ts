// One host over three real API servers and loopback backends, through the built CLI.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answers, everyone, host } from "../dns/balanced-world.ts";
import { startBackend } from "../dns/health/backend.ts";
import { loadBalancer } from "../dns/workloads.ts";
import { describeWithServers, startCluster } from "../support/bed.ts";
import { kubecast } from "../support/cli.ts";
import { tempProject } from "../support/project.ts";
import { startRoute53 } from "../support/route53/index.ts";

const [paris, lyon, ohio] = ["127.0.0.1", "127.0.0.2", "127.0.0.3"];
const sites = [
  { name: "paris", ip: paris, geo: "FR" },
  { name: "lyon", ip: lyon, geo: "FR", weight: 60 },
  { name: "ohio", ip: ohio, geo: "GEO-NA" },
];
const france = { [paris]: 67, [lyon]: 33 };
const america = { OH: ohio, CA: ohio, MX: ohio };
const usual = everyone(france, america);

async function startSite({ name, ip, ...place }) {
  const cluster = await startCluster();
  onTestFinished(cluster.stop);
  await cluster.apply({
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    // A loopback address is published only where it is stated.
    metadata: { name: "app", annotations: { "external-dns.kubernetes.io/target": ip } },
    spec: { rules: [{ host }] },
    status: loadBalancer([ip]),
  });
  return { name, stop: cluster.stop, config: { kubeconfig: cluster.kubeconfig, context: "test", ...place } };
}

/** A deployment with a Route 53 and a store of its own. */
async function deploy(clusters, healthCheck, backends) {
  const route53 = await startRoute53();
  onTestFinished(route53.stop);
  const zoneId = route53.addZone("example.com");
  route53.healthChecks.allowLoopback = true;
  route53.setHealth(({ IPAddress }) => backends[IPAddress].status === 200);
  const seen = [];
  route53.onChange(() => seen.push(answers(route53)));
  const cwd = tempProject({});
  const dns = {
    zones: [{ name: "example.com" }],
    sources: ["ingress"],
    balance: [{ host, defaultGeo: "FR", healthCheck }],
    deleteAfter: "0s",
  };

  /** After every batch each client has its earlier answers or the expected ones. */
  async function sync(expected, { retires = false } = {}) {
    writeFileSync(join(cwd, "kubecast.yaml"), JSON.stringify({ owner: "prod", store: "out", clusters, dns }));
    const before = answers(route53);
    seen.length = 0;
    const run = (...args) => kubecast(["sync", "--json", ...args], { cwd, env: route53.env });
    // A cluster that leaves the config takes an approval.
    const { holds = [] } = retires ? JSON.parse((await run()).stdout) : {};
    expect([holds.length > 0, answers(route53)]).toEqual([retires, before]);
    const { stdout, stderr, status } = await run(...holds.flatMap(({ digest }) => ["--approve", digest]));
    expect(answers(route53), `by ${healthCheck.by}: ${stdout}${stderr}`).toEqual(expected);
    for (const state of seen)
      for (const client in state) expect([before[client], expected[client]]).toContainEqual(state[client]);
    return { status, stdout, batches: seen.length };
  }
  return { sync, checks: () => route53.healthChecks.all(), zone: () => JSON.stringify(route53.sets(zoneId)) };
}

describeWithServers("three clusters", () => {
  test("clients follow backends, not API servers, with either kind of check", {
    timeout: 400_000,
  }, async () => {
    const started = await Promise.all(sites.map(startSite));
    const clusters = Object.fromEntries(started.map(({ name, config }) => [name, config]));
    const first = await startBackend(paris);
    const { port } = first;
    const backends = {
      [paris]: first,
      [lyon]: await startBackend(lyon, port),
      [ohio]: await startBackend(ohio, port),
    };
    const fail = (...ips) => {
      for (const ip in backends) backends[ip].status = ips.includes(ip) ? 503 : 200;
    };
    const check = { protocol: "http", port, failureThreshold: 1 };
    const probes = { by: "function", allowLoopback: true, successThreshold: 1, interval: "100ms" };
    const probed = await deploy(clusters, { ...check, ...probes }, backends);
    const checked = await deploy(clusters, { ...check, by: "route53" }, backends);
    const sync = (expected, options = {}) =>
      Promise.all([probed.sync(expected, options), checked.sync(expected, options)]);

    expect(await sync(usual)).toMatchObject([{ status: 0 }, { status: 0 }]);
    expect([probed.checks().length, checked.checks().length]).toEqual([0, 3]);

    // A backend dies, then the whole default geography. Route 53's own checks need no change.
    fail(paris);
    expect(await sync(everyone(lyon, america))).toMatchObject([{ batches: 1 }, { batches: 0 }]);
    fail(paris, lyon);
    await sync(everyone(ohio));
    fail();
    await sync(usual);

    // An API server that is down says nothing about traffic; its backend does.
    await started[2].stop();
    for (const { batches, stdout } of await sync(usual))
      expect([batches, stdout]).toEqual([0, expect.stringContaining("since")]);
    fail(ohio);
    await sync(everyone(france));

    fail(paris, lyon, ohio);
    const [allFailed] = await sync(usual);
    expect(allFailed.stdout).toContain("every address is unhealthy");
    fail();

    // One cluster is drained while another is unread, and then both are removed.
    clusters.lyon.weight = 0;
    await sync(everyone(paris, america));
    delete clusters.lyon;
    delete clusters.ohio;
    expect(await sync(everyone(paris), { retires: true })).toMatchObject([{ status: 0 }, { status: 0 }]);
    expect(await sync(everyone(paris))).toMatchObject([{ batches: 0 }, { batches: 0 }]);
    expect(probed.zone() + checked.zone()).not.toMatch(/127\.0\.0\.[23]|lyon|ohio/);
    expect(checked.checks()).toMatchObject([{ HealthCheckConfig: { IPAddress: paris } }]);
  });
});
