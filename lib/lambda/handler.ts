import { isDeepStrictEqual } from "node:util";
import { Logger } from "@aws-lambda-powertools/logger";
import { loadConfig } from "../config/load.ts";
import type { Config } from "../config/schema/config.ts";
import { parseDuration } from "../config/schema/duration.ts";
import { runPass } from "../pass/pass.ts";
import type { Report } from "../pass/report.ts";
import { openRuntime, type Runtime } from "../pass/runtime.ts";
import type { Share } from "../pass/select.ts";
import type { Run } from "../status/next-status.ts";
import { messageOf } from "../util/errors.ts";
import { coalesce } from "./coalesce.ts";
import { configLocation } from "./config-location.ts";
import { isTick, type PassRequest, parseEvent } from "./event.ts";
import { describeFailure, findingEntries, finishedEntry, type Log } from "./log-entries.ts";
import { Monitor } from "./monitor.ts";
import { fitResult, type Result } from "./result.ts";
import { postOf, shareOf, undeployedSchedules } from "./share.ts";
import type { Lingerer } from "./stay.ts";
import { Tally } from "./tally.ts";
import { passDeadline, stayTimes } from "./timing.ts";

interface Context {
  awsRequestId?: string;
  getRemainingTimeInMillis?: () => number;
}

interface Job {
  parts: ("outputs" | "dns")[];
  /** No event can turn it off. */
  dryRun?: boolean;
  diffs?: boolean;
}

/** Tokens, connections and watches, each opened when first needed. */
interface Warm {
  config: Config;
  runtime?: Runtime;
  lingerer?: Lingerer;
}

/** A lingering function stores its status and sends notices no more often than this. */
const recordingGapMs = 10_000;

const noPeriod =
  "KUBECAST_PERIOD does not hold the schedule's period, such as 60s, so each tick runs one pass; deploy again";

export function passHandler(job: Job): (event?: unknown, context?: Context) => Promise<Result> {
  const logger = new Logger({ serviceName: "kubecast" });
  let requestId: string | undefined;
  const log: Log = ({ level, message, fields }) => logger[level](message, { requestId, ...fields });
  let kept: Warm | undefined;
  const post = postOf(job.parts.includes("dns") ? "dns" : "render");
  const monitor = new Monitor(post, log);

  // A config in S3 can change between invocations. While it does not, what is warm is kept.
  async function current(): Promise<Warm> {
    const config = await loadConfig(configLocation());
    if (kept && isDeepStrictEqual(kept.config, config)) return kept;
    kept?.runtime?.close();
    kept?.lingerer?.close();
    kept = { config };
    return kept;
  }

  function ownShare(config: Config): Share {
    for (const name of post.schedule ? [] : undeployedSchedules(config, post)) {
      const reason = `it has no function yet, so ${post.name} does its work; deploy again`;
      log({ level: "warn", message: "problem", fields: { source: `schedule ${name}`, reason } });
    }
    return shareOf(config, post);
  }

  async function run(
    event: unknown,
    request: PassRequest,
    context: Context | undefined,
    onPass: Tally["add"],
  ): Promise<Report> {
    const arrivedAt = Date.now();
    const deadline = passDeadline(arrivedAt, context?.getRemainingTimeInMillis?.());
    const dryRun = job.dryRun || request.dryRun;
    const warm = await current();
    // `plan` looks at every schedule's share.
    const share = job.dryRun ? undefined : ownShare(warm.config);
    const hasWork = share && share.outputs.length + share.zones.length > 0;
    if (warm.config.linger && hasWork && isTick(event) && !dryRun) {
      const periodMs = parseDuration(process.env.KUBECAST_PERIOD ?? "");
      if (periodMs) {
        warm.lingerer ??= (await import("./stay.ts")).createLingerer(warm.config, log);
        return warm.lingerer.stay(
          { parts: job.parts, share },
          stayTimes(arrivedAt, periodMs, deadline),
          onPass,
        );
      }
      log({ level: "warn", message: "problem", fields: { source: "linger", reason: noPeriod } });
    }
    warm.runtime ??= openRuntime(warm.config);
    const report = await runPass(warm.runtime, { ...request, ...job, share, dryRun, deadline });
    for (const entry of findingEntries(report)) log(entry);
    onPass(report);
    return report;
  }

  async function monitored(event: unknown, context?: Context): Promise<Report> {
    const request = parseEvent(event);
    if (job.dryRun || request.dryRun) return run(event, request, context, () => {});
    const tally = new Tally();
    const record = (soFar: Run) =>
      monitor.record(soFar, { config: kept?.config, remainingMs: context?.getRemainingTimeInMillis?.() });
    const meanwhile = coalesce(async () => void (await record(tally.take())), recordingGapMs);

    async function finish(outcome: Pick<Run, "report" | "error">): Promise<void> {
      const whole = tally.take({ ...outcome, partial: request.only !== undefined });
      const ended = meanwhile.end();
      monitor.count(whole, tally);
      monitor.countTokens((kept?.lingerer ?? kept?.runtime?.clusters)?.tokenExpiry() ?? {});
      await ended;
      const status = await record(whole);
      if (status && !whole.partial) monitor.countWaiting(status);
    }

    const report = await run(event, request, context, (pass, cutShort) => {
      tally.add(pass, cutShort);
      if (kept?.lingerer && isTick(event)) meanwhile.ask();
    }).catch(async (error: unknown) => {
      await finish({ error: messageOf(error) });
      throw error;
    });
    await finish({ report });
    return report;
  }

  return async (event, context) => {
    requestId = context?.awsRequestId;
    const report = await monitored(event, context).catch((error: unknown) => {
      log({ level: "error", message: "pass not run", fields: { reason: messageOf(error) } });
      throw error;
    });
    log(finishedEntry(report));
    if (!report.ok) throw new Error(describeFailure(report, post.name));
    return fitResult(report);
  };
}
