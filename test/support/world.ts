// The real pass between clusters held in memory and the Route 53 stand-in, with a clock that tests move.
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { createReader } from "../../lib/cluster/reader.ts";
import { answerFrom } from "../../lib/cluster/snapshot/snapshot.ts";
import { configFrom } from "../../lib/config/load.ts";
import { type PassOptions, runPass } from "../../lib/pass/pass.ts";
import type { Report } from "../../lib/pass/report.ts";
import { openRuntime } from "../../lib/pass/runtime.ts";
import { tempProject } from "./project.ts";
import { startRoute53 } from "./route53/index.ts";

export type World = Awaited<ReturnType<typeof createWorld>>;

/** `config` is merged over an owner `prod` with the zone example.com. Change it, or any field, between passes. */
export async function createWorld(
  config: Record<string, unknown> = {},
  files: Record<string, string> = {},
  options?: Parameters<typeof startRoute53>[0],
) {
  const route53 = await startRoute53(options);
  vi.stubEnv("AWS_ENDPOINT_URL_ROUTE_53", route53.endpoint);
  onTestFinished(route53.stop);
  const zoneId = route53.addZone("example.com");

  const world = {
    route53,
    zoneId,
    folder: tempProject(files),
    config: {
      owner: "prod",
      ...config,
      dns: { zones: [{ name: "example.com" }], ...(config.dns as object) },
    },
    /** Each cluster's objects. */
    clusters: { main: [] } as Record<string, object[]>,
    /** Entries are `CLUSTER`, `CLUSTER/RESOURCE` or `CLUSTER/namespaces/NAMESPACE`. */
    unreadable: new Set<string>(),
    reads: [] as string[],
    time: Date.parse("2030-01-01T00:00:00Z"),

    runtime() {
      const declared = (world.config as { clusters?: Record<string, object> }).clusters;
      const names = Object.keys(world.clusters);
      const clusters = Object.fromEntries(
        names.map((name) => [name, { context: name, ...declared?.[name] }]),
      );
      const data = structuredClone({ ...world.config, clusters });
      const runtime = openRuntime(configFrom(data, join(world.folder, "kubecast.yaml")));
      const sources = new Map(names.map((name) => [name, sourceOf(name)]));
      return {
        ...runtime,
        now: () => new Date(world.time),
        clusters: { ...runtime.clusters, reader: (signal) => createReader(sources, signal) },
      };
    },

    async sync(options: PassOptions = {}): Promise<Report> {
      const runtime = world.runtime();
      return runPass(runtime, options).finally(runtime.close);
    },

    /** Each set's values by `NAME TYPE [IDENTIFIER]`, without markers and the zone's own records. */
    records(id = zoneId): Record<string, string[]> {
      const sets = route53.sets(id);
      const apex = sets.find((set) => set.Type === "SOA")?.Name;
      const entries = sets
        .filter(
          (set) => !set.Name.includes("._kubecast.") && !(set.Name === apex && /^(NS|SOA)$/.test(set.Type)),
        )
        .map((set) => [
          [set.Name.slice(0, -1).replace("\\052", "*"), set.Type, set.SetIdentifier]
            .filter(Boolean)
            .join(" "),
          set.AliasTarget
            ? [`alias ${set.AliasTarget.DNSName}`]
            : set.ResourceRecords.map(({ Value }) => Value).sort(),
        ]);
      return Object.fromEntries(entries);
    },

    markers: (id = zoneId) =>
      route53.sets(id).filter((set) => set.Name.includes("._kubecast.") && !isHistory(set)),

    /** The changes of each batch sent since the last call, without the guard's history. */
    takeBatches() {
      const sent = route53.calls.splice(0).filter((call) => call.action === "ChangeResourceRecordSets");
      const batches = sent.map((call) => call.input.ChangeBatch.Changes);
      return batches
        .map((changes) => changes.filter((change) => !isHistory(change.ResourceRecordSet)))
        .filter((changes) => changes.length > 0);
    },
  };

  function sourceOf(cluster: string) {
    return {
      open: () => async (query) => {
        if (!query.optional) world.reads.push(`${cluster}/${query.resource}`);
        const scopes = [cluster, `${cluster}/${query.resource}`, `${cluster}/namespaces/${query.namespace}`];
        if (scopes.some((scope) => world.unreadable.has(scope))) {
          throw new Error("the request timed out");
        }
        return answerFrom(structuredClone(world.clusters[cluster]))(query);
      },
      close() {},
    };
  }

  return world;
}

export function set(Name: string, Type: string, values: string[], more: object = {}) {
  return { Name, Type, TTL: 60, ResourceRecords: values.map((Value) => ({ Value })), ...more };
}

/** `ACTION NAME TYPE` for each record change in a report. */
export function actions(report: Report): string[] {
  return report.zones.flatMap((zone) =>
    zone.changes.map(({ action, name, type }) => `${action} ${name} ${type}`),
  );
}

export const isHistory = ({ Name }: { Name: string }): boolean => /^history-\w+\._kubecast\./.test(Name);
