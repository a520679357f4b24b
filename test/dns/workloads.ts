// Objects that carry names, and worlds that publish them.
import { expect } from "vitest";
import { createWorld, type World } from "../support/world.ts";

export const alb = "web-1.eu-west-1.elb.amazonaws.com";

interface IngressOptions {
  namespace?: string;
  created?: string;
  labels?: Record<string, string>;
  /** external-dns's annotations, without their prefix. */
  notes?: Record<string, string>;
}

export function annotations(notes: Record<string, string>) {
  return Object.fromEntries(
    Object.entries(notes).map(([key, value]) => [`external-dns.alpha.kubernetes.io/${key}`, value]),
  );
}

export function loadBalancer(targets: string[]) {
  const ingress = targets.map((target) =>
    /^[\d.]+$|:/.test(target) ? { ip: target } : { hostname: target },
  );
  return { loadBalancer: { ingress } };
}

export function ingress(name: string, host: string, targets: string[], options: IngressOptions = {}) {
  const { namespace = "default", created = "2029-01-01T00:00:00Z", labels, notes = {} } = options;
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name, namespace, labels, creationTimestamp: created, annotations: annotations(notes) },
    spec: { rules: host ? [{ host }] : [] },
    status: loadBalancer(targets),
  };
}

/** Deletions are due at once, so that a record which stays was kept for a reason. */
export async function worldOf(objects: object[], dns: object = {}): Promise<World> {
  const world = await createWorld({ dns: { sources: ["ingress"], deleteAfter: "0s", ...dns } });
  world.clusters.main = objects;
  return world;
}

/** One pass, checked to leave a second nothing to send. */
export async function settle(world: World) {
  world.takeBatches();
  const report = await world.sync();
  const sent = world.route53.calls.filter(({ action }) => action === "ChangeResourceRecordSets").length;
  const batches = world.takeBatches();
  await world.sync();
  expect(world.route53.calls.splice(0).filter(({ action }) => action.startsWith("Change"))).toEqual([]);
  return { ...report, batches, sent };
}

export function setsAt(world: World, name: string) {
  return world.route53.sets(world.zoneId).filter((set) => set.Name === `${name}.`);
}

/** `ACTION TYPE` for each change of each batch, markers aside. */
export function steps(batches): string[][] {
  return batches.map((changes) =>
    changes
      .filter(({ ResourceRecordSet: set }) => !set.Name.includes("._kubecast."))
      .map(({ Action, ResourceRecordSet: set }) => `${Action} ${set.Type}`),
  );
}

/** The id that the stand-in gives its first health check. */
export const firstCheckId = "00000000-0000-4000-8000-000000000001";

export function addHealthCheck(world: World) {
  const HealthCheckConfig = { Type: "TCP" as const, IPAddress: "192.0.2.1", Port: 443 };
  world.route53.healthChecks.create({ CallerReference: "made by hand", HealthCheckConfig });
}
