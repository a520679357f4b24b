import type { DropIn } from "./drop-in.ts";
import type { Prometheus } from "./service.ts";

type Meter = Required<Pick<DropIn, "onChange" | "onWritten" | "onCommand" | "onReport">>;

export function nodeWatcherMetrics({ Counter, Gauge }: Prometheus): Meter {
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `k8s_node_watcher_${name}`,
    help,
    labelNames,
  });
  const events = new Counter(named("events_total", "Changes seen in the nodes.", "event_type"));
  const renders = new Counter(named("renders_total", "Files written, and failures to.", "result"));
  const commands = new Counter(named("command_executions_total", "Runs of the command.", "result"));
  const nodes = new Gauge(named("nodes_current", "Nodes that have an external IP."));
  new Gauge(named("start_time_seconds", "When the process started.")).set(
    Math.floor(performance.timeOrigin / 1000),
  );
  // A series that first appears at 1 has no increase for an alert to see.
  for (const type of ["ADD", "UPDATE", "DELETE"]) events.inc({ event_type: type }, 0);
  for (const counter of [renders, commands]) {
    for (const result of ["success", "failure"]) counter.inc({ result }, 0);
  }

  let commandFailed = false;
  return {
    onChange({ type }) {
      if (type !== "state") events.inc({ event_type: type.toUpperCase() });
    },
    onWritten: () => renders.inc({ result: "success" }),
    onCommand({ ok }) {
      commandFailed ||= !ok;
      commands.inc({ result: ok ? "success" : "failure" });
    },
    onReport({ totals, pools }) {
      if (totals.failed > 0 && !commandFailed) renders.inc({ result: "failure" });
      commandFailed = false;
      for (const pool of pools) nodes.set(pool.nodes);
    },
  };
}
