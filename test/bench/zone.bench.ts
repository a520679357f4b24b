// 4,500 names through the built dns handler, tick after tick, under Route 53's rate limits.
import { deepEqual, equal } from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { startRoute53 } from "../support/route53/index.ts";
import { type Bench, meets, timeProcess } from "./measure.ts";

const names = 4500;
const [periodSeconds, timeoutSeconds] = [60, 55];
const [burst, changesPerSecond] = [1500, 100];
const mostInvocations = 10;

/** A cold function. Its last line follows the handler's log. */
const invoker = `
const { handler } = await import(process.argv[1]);
const began = Date.now();
const context = { getRemainingTimeInMillis: () => began + ${timeoutSeconds * 1000} - Date.now() };
const { totals } = await handler({ source: "aws.events", "detail-type": "Scheduled Event" }, context);
const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
const used = { seconds: (Date.now() - began) / 1000, cpu: (userCPUTime + systemCPUTime) / 1e6, peak: maxRSS / 1024 };
process.stdout.write(JSON.stringify({ totals, ...used }), () => process.exit());`;

const ingress = (ip: string, n: number) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata: { name: `app-${n}`, namespace: "default" },
  spec: { rules: [{ host: `app-${n}.example.com` }] },
  status: { loadBalancer: { ingress: [{ ip }] } },
});

/** As if every change that the bucket gains up to the last timeout could be used. */
function fewestInvocations(changes: number): number {
  const seconds = (changes - burst) / changesPerSecond;
  return 1 + Math.max(0, Math.ceil((seconds - timeoutSeconds) / periodSeconds));
}

export async function run({ cli, folder }: Bench): Promise<boolean> {
  // The stand-in's clock jumps to each tick, so that nobody waits between invocations.
  let skippedMs = 0;
  const route53 = await startRoute53({ rateLimits: true, now: () => Date.now() + skippedMs });
  const zoneId = route53.addZone("example.com");
  const config = {
    owner: "edge-prod",
    clusters: { main: { snapshot: "cluster.json" } },
    dns: {
      zones: [{ name: "example.com" }],
      sources: [{ kind: "ingress", limits: { namespaceNames: names } }],
    },
  };
  writeFileSync(join(folder, "kubecast.yaml"), JSON.stringify(config));
  const handler = pathToFileURL(join(dirname(cli), "functions/dns.mjs")).href;

  async function tick(label: string) {
    const args = ["--input-type=module", "--eval", invoker, handler];
    const { stdout } = await timeProcess(process.execPath, args, folder, route53.env);
    const { totals, seconds, cpu, peak } = JSON.parse(stdout.slice(stdout.lastIndexOf("\n")));
    skippedMs += (periodSeconds - seconds) * 1000;
    const written: number = totals.create + totals.update;
    const calls = route53.calls.splice(0).map(({ action }) => action);
    console.log(
      `${label}: ${written} names written, ${totals.skipped} left, ${calls.length} requests, ` +
        `${seconds.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU, ${peak.toFixed(0)} MiB`,
    );
    return { written, left: totals.skipped as number, seconds: seconds as number, calls };
  }

  async function converge(label: string, network: number, changesPerName: number): Promise<boolean> {
    const ips = Array.from({ length: names }, (_, n) => `10.${network}.${n >> 8}.${n & 255}`);
    const items = ips.map(ingress);
    writeFileSync(join(folder, "cluster.json"), JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    const ticks = [await tick(label)];
    while (ticks.at(-1)?.left && ticks.length < mostInvocations) ticks.push(await tick(label));

    const addresses = route53.sets(zoneId).filter(({ Type }) => Type === "A");
    deepEqual(addresses.map((set) => set.ResourceRecords?.[0]?.Value).sort(), ips.sort());
    equal((await tick("idle")).calls.includes("ChangeResourceRecordSets"), false);
    const written = ticks.reduce((sum, each) => sum + each.written, 0);
    equal(written, names, "each name is reported as written once");
    return [
      meets(`${label}, invocations`, ticks.length, fewestInvocations(names * changesPerName)),
      meets(`${label}, longest in seconds`, Math.max(...ticks.map((each) => each.seconds)), timeoutSeconds),
    ].every(Boolean);
  }

  try {
    // A name is a set and its marker. An update deletes and creates both.
    return [await converge("create", 0, 2), await converge("update", 1, 4)].every(Boolean);
  } finally {
    await route53.stop();
  }
}
