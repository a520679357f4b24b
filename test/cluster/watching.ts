import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import type { Query } from "../../lib/cluster/types.ts";
import { watchClusters } from "../../lib/cluster/watch/clusters.ts";
import type { WatchLimits } from "../../lib/cluster/watch/stream.ts";
import type { ClusterConfig } from "../../lib/config/schema/config.ts";
import { startGateway } from "../support/gateway.ts";
import type { ClusterAccess } from "../support/test-cluster.ts";

export const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

/** Watches one cluster, and records what it reports. Each read is a pass of its own. */
export function watching(config: ClusterConfig, limits: Partial<WatchLimits> = {}, pollMs = 100) {
  const changes: string[] = [];
  const notices: string[] = [];
  const clusters = watchClusters(
    { c: config },
    { pollMs, onChange: ({ type }) => changes.push(type), onNotice: (message) => notices.push(message) },
    limits,
  );
  onTestFinished(clusters.close);
  const read = (query: Partial<Query> = {}) =>
    clusters.reader(new AbortController().signal).read({ cluster: "c", resource: "pods", ...query });
  const names = async (query: Partial<Query> = {}) => {
    const answer = await read(query);
    return answer.state === "read" ? answer.items.map((item) => item.metadata.name) : answer.state;
  };
  return { ...clusters, changes, notices, read, names };
}

/** A gateway for one test, with the config that reads through it. */
export async function gateway(cluster: ClusterAccess, token: string) {
  const through = await startGateway(cluster);
  const folder = mkdtempSync(join(tmpdir(), "kubecast-watch-"));
  writeFileSync(join(folder, "token"), token);
  onTestFinished(() => {
    through.stop();
    rmSync(folder, { recursive: true });
  });
  return { ...through, config: { server: through.server, token: { file: join(folder, "token") } } };
}
