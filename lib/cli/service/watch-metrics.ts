import type { Report } from "../../pass/report.ts";
import type { Prometheus } from "./service.ts";

export interface WatchMetrics {
  report(report: Report, cutShort: boolean): void;
  change(): void;
  reload(result: "ok" | "failed"): void;
}

export function watchMetrics({ Counter, Gauge, Histogram }: Prometheus): WatchMetrics {
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `kubecast_${name}`,
    help,
    labelNames,
  });
  const passes = new Counter(named("passes_total", "Passes that ran to their end.", "result"));
  const duration = new Histogram(named("pass_duration_seconds", "How long passes took."));
  const succeeded = new Gauge(named("last_success_timestamp_seconds", "When the last good pass ended."));
  const writes = new Counter(named("writes_total", "Files and record sets written.", "action"));
  const problems = new Gauge(named("problems", "What the last pass left failed, held or warned of.", "kind"));
  const nodes = new Gauge(named("pool_nodes", "Nodes in each pool at the last pass.", "pool"));
  const changes = new Counter(named("cluster_changes_total", "Changes seen in the clusters."));
  const reloads = new Counter(named("config_reloads_total", "Reloads of the config.", "result"));
  // A series that first appears at 1 has no increase for an alert to see.
  for (const counter of [passes, reloads]) for (const result of ["ok", "failed"]) counter.inc({ result }, 0);

  return {
    report({ ok, dryRun, startedAt, totals, pools }, cutShort) {
      for (const action of ["create", "update", "delete"] as const) {
        writes.inc({ action }, dryRun ? 0 : totals[action]);
      }
      if (cutShort) return;
      passes.inc({ result: ok ? "ok" : "failed" });
      duration.observe((Date.now() - Date.parse(startedAt)) / 1000);
      if (ok) succeeded.setToCurrentTime();
      for (const kind of ["failed", "held", "warnings"] as const) problems.set({ kind }, totals[kind]);
      nodes.reset();
      for (const pool of pools) nodes.set({ pool: pool.name }, pool.nodes);
    },
    change: () => changes.inc(),
    reload: (result) => reloads.inc({ result }),
  };
}
