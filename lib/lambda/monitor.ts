import { Metrics } from "@aws-lambda-powertools/metrics";
import type { Config } from "../config/schema/config.ts";
import { parseDuration } from "../config/schema/duration.ts";
import { addresslessNames } from "../status/findings.ts";
import { StatusKeeper } from "../status/keeper.ts";
import { dimensionValue, type MetricName, metrics, namespace } from "../status/metric-names.ts";
import type { Run } from "../status/next-status.ts";
import type { StatusDocument } from "../status/stored.ts";
import { openStore } from "../store/open.ts";
import type { Log } from "./log-entries.ts";
import type { Post } from "./share.ts";

/** The longest that the status and its notices may add to an invocation. */
const recordingMs = 10_000;
/** To return before Lambda stops the process. */
const returningMs = 200;

type Reporter = Omit<Post, "base"> & { base: Post["base"] | "rotate" };

export interface Surroundings {
  /** The last one that could be read. */
  config?: Config;
  remainingMs?: number;
}

/** What a function tells the world of itself: metrics, its stored status, and notices. Nothing here throws. */
export class Monitor {
  readonly #post: Reporter;
  readonly #log: Log;
  #keeper: StatusKeeper | undefined;

  constructor(post: Reporter, log: Log) {
    this.#post = post;
    this.#log = log;
  }

  /** Once an invocation. */
  count({ report, error, partial }: Run, done: { passes: number; changes: number }): void {
    const changes = this.#post.base === "rotate" ? {} : { Changes: done.changes };
    if (partial) {
      emit(this.#post.name, changes);
      return;
    }
    emit(this.#post.name, {
      ...changes,
      Passes: done.passes,
      Failures: error === undefined ? (report?.totals.failed ?? 0) : 1,
      ...(report && this.#post.base !== "rotate" && { Holds: report.totals.held }),
      ...(report && this.#post.base === "dns" && { NamesWithoutAddress: addresslessNames(report).length }),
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
    { config, remainingMs = Number.POSITIVE_INFINITY }: Surroundings,
  ): Promise<StatusDocument | undefined> {
    const location = config?.store ?? process.env.KUBECAST_STORE;
    if (!location) return undefined;
    if (this.#keeper?.store.location !== location) {
      this.#keeper = new StatusKeeper(openStore(location), this.#post.name, (source, reason) =>
        this.#log({ level: "warn", message: "problem", fields: { source, reason } }),
      );
    }
    const setting = {
      deployment: deployment(),
      function: this.#post.name,
      functions: this.#post.functions,
      gapMs: parseDuration(process.env.KUBECAST_TICK_GAP ?? ""),
      targets: config?.notify ?? [],
    };
    const withinMs = Math.min(recordingMs, remainingMs - returningMs);
    return this.#keeper.record({ ...run, unconfigured: !config }, setting, withinMs);
  }

  countWaiting(status: StatusDocument): void {
    if (this.#post.base !== "dns") return;
    const now = Date.now();
    const oldest = Math.min(now, ...Object.values(status.addressless).map(Date.parse));
    emit(this.#post.name, { LongestWithoutAddress: secondsBetween(oldest, now) });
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
