import { isUtf8 } from "node:buffer";
import type { DnsConfig } from "../config/schema/dns.ts";
import { installKeysOf } from "../config/schema/install.ts";
import type { WantedRecords } from "../dns/wanted/read-wanted.ts";
import { type OutputPlan, planOutput } from "../output/plan-output.ts";
import type { Write } from "../store/store.ts";
import { TooSlow } from "../template/watchdog.ts";
import { Held, messageOf } from "../util/errors.ts";
import { type Problem, warning } from "../util/problems.ts";
import { redact } from "../util/redact.ts";
import type { Pass } from "./context.ts";
import { type Inputs, timeShare } from "./inputs.ts";
import type { Observed, ObservedOutput } from "./observe.ts";
import type { OutputReport } from "./report.ts";
// The derive stage: the files and records that the clusters and the config ask for.

export interface WantedFile extends ObservedOutput {
  report: OutputReport;
  problems: Problem[];
  /** Absent where there is nothing to publish. Of an unchanged file too, whose mode or owner may need repair. */
  write?: Write;
  /** Its template ran out of time. */
  tooSlow?: boolean;
}

export interface Derived {
  files: WantedFile[];
  /** `readBy` is when reading the clusters for them had ended. */
  records?: { wanted: WantedRecords; readBy: Date };
  isLast: boolean;
}

/** A render blocks the process, so one that takes longer is begun again later. Nor do records wait longer for a file. */
const patienceMs = 1000;
/** In a pass without zones, the first file that is ready waits so long for one whose cluster may hang. */
const filesPatienceMs = 5000;

/**
 * Gives everything at once, unless a template is slow: that one follows once all else is published, so that it never
 * delays a failover.
 */
export async function* derive(observed: Observed, inputs: Inputs, pass: Pass): AsyncGenerator<Derived> {
  const { runtime, budget } = pass;
  const { outputs, dns, found } = observed;
  const files = new Map<ObservedOutput, WantedFile>();
  const render = async (output: ObservedOutput, ms: number) =>
    files.set(output, await deriveFile(output, { ...observed, inputs, pass }, ms));
  const wanting = dns?.readWanted(runtime.config.dns as DnsConfig, inputs, found);
  const renders = outputs.map((output) => render(output, patienceMs));
  const rendering = Promise.all(renders);
  const records = wanting && { wanted: await wanting, readBy: runtime.now() };
  if (!records) await Promise.race([rendering, ...renders]);
  await within(records ? patienceMs : filesPatienceMs, rendering);

  const isSlow = (output: ObservedOutput): boolean => files.get(output)?.tooSlow ?? !files.has(output);
  // Those with commands are installed together, so that a reload which they share runs once.
  const installed = outputs.filter(hasCommands);
  const late = [
    installed.some(isSlow) ? installed : [],
    outputs.filter((output) => !hasCommands(output) && isSlow(output)),
  ].filter((group) => group.length > 0);
  const filesOf = (group: ObservedOutput[]): WantedFile[] =>
    group.flatMap((output) => files.get(output) ?? []);
  const later = new Set(late.flat());
  yield {
    files: filesOf(outputs.filter((output) => !later.has(output))),
    records,
    isLast: late.length === 0,
  };

  await rendering;
  let left = outputs.filter(isSlow).length;
  for (const group of late) {
    for (const output of group.filter(isSlow)) {
      const ms = timeShare(budget, left--);
      if (ms > patienceMs) await render(output, ms);
    }
    yield { files: filesOf(group), isLast: group === late.at(-1) };
  }
}

export const hasCommands = ({ config }: ObservedOutput): boolean => installKeysOf(config).length > 0;

function within(ms: number, work: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

async function deriveFile(
  output: ObservedOutput,
  { inputs, now, pass }: { inputs: Inputs; now: Date; pass: Pass },
  timeLimitMs: number,
): Promise<WantedFile> {
  const { key, config, stored, error } = output;
  // Its template is not rendered: a fault in it may be the reason for the pin.
  if (stored?.pinned) {
    const { pinned, secret, sha256 } = stored;
    const message = `it is pinned to version ${pinned.version} since ${pinned.since}; kubecast unpin releases it`;
    const report: OutputReport = { key, action: "unchanged", sha256: secret ? undefined : sha256, pinned };
    return { ...output, report, problems: [warning("pinned", key, message)] };
  }
  const problems: Problem[] = [];
  try {
    if (error) throw new Error(error);
    const render = await inputs.renderer(key, config, timeLimitMs);
    const plan = await planOutput({ key, config, stored, now, render });
    if (plan.volatile) {
      const message = "it uses the clock or randomness, so it changes every pass; use timestamp for display";
      problems.push(warning("volatile-output", key, message));
    }
    // With its digest, a weak password could be guessed offline.
    const digest = plan.write.secret ? {} : { sha256: plan.sha256 };
    const diff = pass.options.diffs && plan.action !== "unchanged" && (await describeChange(key, plan, pass));
    const report: OutputReport = { key, action: plan.action, ...digest, bytes: plan.bytes, ...diff };
    return { ...output, report, problems, write: plan.write };
  } catch (failure) {
    const report: OutputReport = {
      key,
      action: failure instanceof Held ? "held" : "failed",
      reason: redact(messageOf(failure), ""),
    };
    return { ...output, report, problems, tooSlow: failure instanceof TooSlow };
  }
}

async function describeChange(
  key: string,
  { write, fromEnv }: OutputPlan,
  { runtime: { store, config }, budget }: Pass,
): Promise<Pick<OutputReport, "diff" | "reason">> {
  const hidden = (cause: string) => ({ reason: `no diff is shown, as ${cause}` });
  if (write.secret) return hidden("it holds a Secret");
  if (!isUtf8(write.body)) return hidden("it is not text");
  const before = write.expected === undefined ? undefined : await store.get(key, budget.final);
  if (before?.secret) return hidden("the file that it replaces may hold a Secret");
  const { maskedDiff } = await import("../output/diff.ts");
  const listed = config.env.flatMap((name) => process.env[name] ?? []);
  return { diff: maskedDiff(key, before?.body ?? "", write.body.toString(), fromEnv, listed) };
}
