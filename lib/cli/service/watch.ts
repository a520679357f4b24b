import type { Report } from "../../pass/report.ts";
import { type Supervised, supervise } from "../../watch/supervise.ts";
import { runService, type Service } from "./service.ts";

export type WatchService = Supervised & Pick<Service, "listen" | "metrics" | "onListening">;

function troubleIn(report: Report | undefined): string | undefined {
  if (!report) return "the first pass has not finished";
  const { failed, held } = report.totals;
  return report.ok ? undefined : `the last pass had ${failed} failed and ${held} held; see the log`;
}

/** Runs a watcher under signals until it is stopped. It prints nothing: the hooks own the log and the metrics. */
export function runWatchService(service: WatchService): Promise<void> {
  const { listen, metrics, onListening } = service;
  let last: Report | undefined;
  const supervisor = supervise({
    ...service,
    onReport(report, cutShort) {
      if (!cutShort) last = report;
      return service.onReport(report, cutShort);
    },
  });
  return runService({ listen, metrics, onListening, trouble: () => troubleIn(last), ...supervisor });
}
