import { Metrics } from "@aws-lambda-powertools/metrics";
import type { Config } from "../config/schema/config.ts";
import { parseDuration } from "../config/schema/duration.ts";
import { addresslessNames } from "../status/findings.ts";
import { dimensionValue, type MetricName, metrics, namespace } from "../status/metric-names.ts";
import type { Run } from "../status/next-status.ts";
import type { StatusDocument } from "../status/stored.ts";
import { StatusWriter } from "../status/writer.ts";
import { openStore } from "../store/open.ts";
import type { FunctionIdentity } from "./assignment.ts";
import type { Log } from "./invocation.ts";
import { warningEntry } from "./log-entries.ts";

/** The longest that the status and its notices may add to an invocation. */
const recordingMs = 10_000;
/** To return before Lambda stops the process. */
const returningMs = 200;

type Reporter = Omit<FunctionIdentity, "base"> & { base: FunctionIdentity["base"] | "rotate" };

export interface RecordOptions {
  /** The last one that could be read. */
  config?: Config;
  remainingMs?: number;
}

/** What a function tells the world of itself: metrics, its stored status, and notices. Nothing here throws. */
export class Monitor {
  readonly #identity: Reporter;
  readonly #log: Log;
  #writer: StatusWriter | undefined;

  constructor(identity: Reporter, log: Log) {
    this.#identity = identity;
    this.#log = log;
  }

  /** Once an invocation. */
  count({ report, error, partial }: Run, done: { passes: number; changes: number }): void {
    const changes = this.#identity.base === "rotate" ? {} : { Changes: done.changes };
    if (partial) {
      emit(this.#identity.name, changes);
      return;
    }
    emit(this.#identity.name, {
      ...changes,
      Passes: done.passes,
      Failures: error === undefined ? (report?.totals.failed ?? 0) : 1,
      ...(report &&
        this.#identity.base !== "rotate" && { Holds: report.totals.held + (report.holds?.length ?? 0) }),
      ...(report &&
        this.#identity.base === "dns" && { NamesWithoutAddress: addresslessNames(report).length }),
    });
    for (const { name, nodes } of report?.pools ?? []) emit(name, { PoolNodes: nodes });
  }

  countTokens(expiries: Record<string, Date>): void {
    for (const [cluster, expiry] of Object.entries(expiries)) {
      emit(cluster, { TokenLifetime: secondsBetween(Date.now(), expiry.getTime()) });
    }
  }

  async record(
    run: Run,
    { config, remainingMs = Number.POSITIVE_INFINITY }: RecordOptions,
  ): Promise<StatusDocument | undefined> {
    const location = config?.store ?? process.env.KUBECAST_STORE;
    if (!location) return undefined;
    if (this.#writer?.store.location !== location) {
      this.#writer = new StatusWriter(openStore(location), this.#identity.name, (source, reason, code) =>
        this.#log(warningEntry(code, source, reason)),
      );
    }
    const setting = {
      deployment: deployment(),
      function: this.#identity.name,
      functions: this.#identity.functions,
      gapMs: parseDuration(process.env.KUBECAST_TICK_GAP ?? ""),
      targets: config?.notify ?? [],
    };
    const withinMs = Math.min(recordingMs, remainingMs - returningMs);
    return this.#writer.record({ ...run, unconfigured: !config }, setting, withinMs);
  }

  countWaiting(status: StatusDocument): void {
    if (this.#identity.base !== "dns") return;
    const now = Date.now();
    const oldest = Math.min(now, ...Object.values(status.addressless).map(Date.parse));
    emit(this.#identity.name, { LongestWithoutAddress: secondsBetween(oldest, now) });
  }
}

const deployment = (): string => process.env.KUBECAST_DEPLOYMENT || "kubecast";

const secondsBetween = (from: number, to: number): number => Math.max(0, Math.round((to - from) / 1000));

/** One line on stdout, for metrics of one function, pool or cluster. */
function emit(subject: string, values: Partial<Record<MetricName, number>>): void {
  const entries = Object.entries(values) as [MetricName, number][];
  const [first] = entries;
  if (!first) return;
  const line = new Metrics({ namespace, serviceName: deployment() });
  line.addDimension(metrics[first[0]].by, dimensionValue(subject));
  for (const [name, value] of entries) line.addMetric(name, metrics[name].unit, value);
  line.publishStoredMetrics();
}
