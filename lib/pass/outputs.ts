import { isUtf8 } from "node:buffer";
import type { OutputConfig } from "../config/schema/config.ts";
import { installKeysOf } from "../config/schema/install.ts";
import type { InstallOptions } from "../install/types.ts";
import { type OutputPlan, planOutput } from "../output/plan-output.ts";
import type { Installed, Pin, Store, StoredObject, Write } from "../store/store.ts";
import { TooSlow } from "../template/watchdog.ts";
import { Held, LostRace, messageOf } from "../util/errors.ts";
import type { Problem } from "../util/problems.ts";
import { redact } from "../util/redact.ts";
import type { Budget } from "./budget.ts";
import { type Inputs, timeShare } from "./inputs.ts";
import type { OutputReport } from "./report.ts";

export interface ObservedOutput {
  key: string;
  config: OutputConfig;
  stored?: StoredObject;
  error?: string;
}

export interface OutputResult {
  report: OutputReport;
  problems: Problem[];
  raced: boolean;
  /** What is left for the installer to write. */
  write?: Write;
  /** Its template ran out of time. */
  tooSlow?: boolean;
}

interface Publishing {
  store: Store;
  inputs: Inputs;
  budget: Budget;
  now: Date;
  dryRun: boolean;
  diffs: boolean;
  /** The names of the variables that templates may read. */
  env: readonly string[];
  commands: InstallOptions;
  /** The rest of the pass, which a slow template must not hold up. */
  otherWork?: Promise<unknown>;
}

/** A render blocks the process. One that takes longer is begun again once all else is published. */
const firstTryMs = 1000;

export async function observeOutput(
  store: Store,
  [key, config]: [string, OutputConfig],
  signal: AbortSignal,
): Promise<ObservedOutput> {
  try {
    return { key, config, stored: await store.head(key, signal) };
  } catch (error) {
    return { key, config, error: messageOf(error) };
  }
}

/** Outputs with commands are installed together, so that a reload which they share runs once. */
export async function publishOutputs(
  outputs: ObservedOutput[],
  publishing: Publishing,
): Promise<OutputResult[]> {
  const results = new Map<ObservedOutput, OutputResult>();
  const publish = async (output: ObservedOutput, ms: number) =>
    results.set(output, await publishOutput(output, publishing, ms));
  async function finish(group: ObservedOutput[]): Promise<OutputResult[]> {
    for (const output of group.filter((each) => results.get(each)?.tooSlow)) {
      await Promise.allSettled([publishing.otherWork]);
      const ms = timeShare(publishing.budget, [...results.values()].filter(({ tooSlow }) => tooSlow).length);
      if (ms > firstTryMs) await publish(output, ms);
      delete results.get(output)?.tooSlow;
    }
    return group.map((output) => results.get(output) as OutputResult);
  }

  await Promise.all(outputs.map((output) => publish(output, firstTryMs)));
  const installed = outputs.filter((output) => isInstalled(output, publishing));
  const plain = outputs.filter((output) => !isInstalled(output, publishing));
  return [
    ...(await installOutputs(installed, await finish(installed), publishing)),
    ...(await finish(plain)),
  ];
}

function isInstalled({ config }: ObservedOutput, { dryRun }: Publishing): boolean {
  return !dryRun && installKeysOf(config).length > 0;
}

async function installOutputs(
  outputs: ObservedOutput[],
  planned: OutputResult[],
  publishing: Publishing,
): Promise<OutputResult[]> {
  if (outputs.length === 0) return [];
  const { store, budget, commands } = publishing;
  const installations = outputs.map(({ key, config, stored }, index) => {
    const { check, reload, rollback, timeout, mode, owner } = config;
    const write = planned[index]?.write;
    // A command may also quote the file that is replaced, or that is put back.
    const discreet = Boolean(write?.secret || stored?.secret);
    return {
      key,
      write,
      secret: write?.secret,
      discreet,
      check,
      reload,
      rollback,
      mode,
      owner,
      timeoutMs: timeout,
    };
  });
  const installed = await store.install?.(installations, { ...commands, signal: budget.observing() });
  return planned.map((result, index) => afterInstalling(result, installed?.[index]));
}

function afterInstalling({ report, problems }: OutputResult, installed: Installed | undefined): OutputResult {
  const { key } = report;
  const planFailed = report.action === "held" || report.action === "failed";
  if (!installed || installed.action === "failed") {
    const failure = installed?.reason ?? `commands need a folder store`;
    const reason = planFailed ? `${report.reason}\n${failure}` : failure;
    // A check or reload that failed would only fail again at once.
    return {
      report: { key, action: "failed", reason },
      problems,
      raced: installed?.cause instanceof LostRace,
    };
  }
  if (report.action === "unchanged" && installed.action !== "unchanged") {
    return {
      report: { ...report, action: "update", reason: "its mode or owner differed" },
      problems,
      raced: false,
    };
  }
  const finished = report.action === "unchanged" && installed.reloaded;
  return {
    report: finished ? { ...report, reason: "ran the reload that was owed" } : report,
    problems,
    raced: false,
  };
}

async function publishOutput(
  observed: ObservedOutput,
  publishing: Publishing,
  timeLimitMs: number,
): Promise<OutputResult> {
  const { key, config, stored, error } = observed;
  const { store, inputs, budget, now } = publishing;
  if (stored?.pinned) return pinnedResult(key, stored.secret ? undefined : stored.sha256, stored.pinned);
  const problems: Problem[] = [];
  let writing: Write | undefined;
  try {
    if (error) throw new Error(error);
    const render = await inputs.renderer(key, config, timeLimitMs);
    const plan = await planOutput({ key, config, stored, now, render });
    if (plan.volatile) {
      const message = "it uses the clock or randomness, so it changes every pass; use timestamp for display";
      problems.push({ level: "warning", code: "volatile-output", source: key, message });
    }
    // With its digest, a weak password could be guessed offline.
    const digest = plan.write.secret ? {} : { sha256: plan.sha256 };
    const report: OutputReport = { key, action: plan.action, ...digest, bytes: plan.bytes };
    const write = isInstalled(observed, publishing) ? plan.write : undefined;
    if (plan.action === "unchanged") return { report, problems, raced: false, write };

    if (publishing.diffs) Object.assign(report, await describeChange(key, plan, publishing));
    if (!publishing.dryRun) {
      if (!budget.hasTime()) throw new Held("time ran out before it could be written");
      if (write) return { report, problems, raced: false, write };
      writing = plan.write;
      await store.put(key, plan.write, budget.final);
    }
    return { report, problems, raced: false };
  } catch (failure) {
    const action = failure instanceof Held ? "held" : "failed";
    // A write that failed in any way may have arrived, and only a fresh look can tell.
    const raced = failure instanceof LostRace || writing !== undefined;
    // A store may quote what it refuses.
    const reason = redact(messageOf(failure), writing?.secret ? writing.body.toString() : "");
    return { report: { key, action, reason }, problems, raced, tooSlow: failure instanceof TooSlow };
  }
}

/** Its template is not rendered: a fault in it may be the reason for the pin. */
function pinnedResult(key: string, sha256: string | undefined, pinned: Pin): OutputResult {
  const message = `it is pinned to version ${pinned.version} since ${pinned.since}; kubecast unpin releases it`;
  return {
    report: { key, action: "unchanged", sha256, pinned },
    problems: [{ level: "warning", code: "pinned", source: key, message }],
    raced: false,
  };
}

async function describeChange(
  key: string,
  { write, fromEnv }: OutputPlan,
  { store, budget, env }: Publishing,
): Promise<Pick<OutputReport, "diff" | "reason">> {
  const hidden = (cause: string) => ({ reason: `no diff is shown, as ${cause}` });
  if (write.secret) return hidden("it holds a Secret");
  if (!isUtf8(write.body)) return hidden("it is not text");
  const before = write.expected === undefined ? undefined : await store.get(key, budget.final);
  if (before?.secret) return hidden("the file that it replaces may hold a Secret");
  const { maskedDiff } = await import("../output/diff.ts");
  const listed = env.flatMap((name) => process.env[name] ?? []);
  return { diff: maskedDiff(key, before?.body ?? "", write.body.toString(), fromEnv, listed) };
}
