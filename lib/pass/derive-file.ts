// Renders one output, and compares it with what is stored.

import { isUtf8 } from "node:buffer";
import { foreignOwner } from "../output/owner.ts";
import { type OutputPlan, planOutput } from "../output/plan-output.ts";
import type { Write } from "../store/store.ts";
import { TooSlow } from "../template/watchdog.ts";
import { Held, messageOf } from "../util/errors.ts";
import { type Problem, warning } from "../util/problems.ts";
import { redact } from "../util/redact.ts";
import type { Pass } from "./context.ts";
import type { Inputs } from "./inputs.ts";
import type { ObservedOutput } from "./observe.ts";
import type { OutputReport } from "./report.ts";

export interface WantedFile extends ObservedOutput {
  report: OutputReport;
  problems: Problem[];
  /** Absent where there is nothing to publish. Of an unchanged file too, whose mode or owner may need repair. */
  write?: Write;
  /** Its template ran out of time. */
  tooSlow?: boolean;
}

interface Job {
  inputs: Inputs;
  now: Date;
  pass: Pass;
}

export async function deriveFile(output: ObservedOutput, job: Job, timeLimitMs: number): Promise<WantedFile> {
  const { key, stored } = output;
  const reason = foreignOwner(key, stored, job.pass.runtime.config.owner);
  if (reason) return { ...output, report: { key, action: "failed", reason }, problems: [] };
  if (!stored?.pinned) return renderFile(output, job, timeLimitMs, job.pass.options.diffs);

  const { pinned, secret, sha256 } = stored;
  const message = `it is pinned to version ${pinned.version} since ${pinned.since}; kubecast unpin releases it`;
  const problems = [warning("pinned", key, message)];
  // Only a warning: a fault in the template may be the reason for the pin.
  const { report: unpinned, write, tooSlow } = await renderFile(output, job, timeLimitMs, false);
  if (!write)
    problems.push(warning("pinned", key, `without its pin it could not be written: ${unpinned.reason}`));
  const report: OutputReport = { key, action: "unchanged", sha256: secret ? undefined : sha256, pinned };
  return { ...output, report, problems, tooSlow };
}

async function renderFile(
  output: ObservedOutput,
  { inputs, now, pass }: Job,
  timeLimitMs: number,
  diffs: boolean | undefined,
): Promise<WantedFile> {
  const { key, config, stored, error } = output;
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
    const diff = diffs && plan.action !== "unchanged" && (await describeChange(key, plan, pass));
    const report: OutputReport = { key, action: plan.action, ...digest, bytes: plan.bytes, ...diff };
    return { ...output, report, problems, write: { ...plan.write, owner: pass.runtime.config.owner } };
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
