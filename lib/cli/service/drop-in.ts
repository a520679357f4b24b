import type { Config } from "../../config/schema/config.ts";
import { equalConfig } from "../../drop-in/equal-config.ts";
import { Log } from "../../drop-in/log.ts";
import { type Hooks, type Prepared, prepare } from "../../drop-in/prepare.ts";
import type { Translation } from "../../drop-in/translation.ts";
import { runPass } from "../../pass/pass.ts";
import type { Report } from "../../pass/report.ts";
import { openRuntime } from "../../pass/runtime.ts";
import { messageOf } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { followNews } from "../../watch/news.ts";
import { type Supervised, supervise } from "../../watch/supervise.ts";
import { exitStatus, log as logToTerminal, statusOf } from "../terminal.ts";
import { runService, type Service, withCode } from "./service.ts";

export interface DropInHooks extends Hooks, Pick<Supervised, "onChange"> {
  onReport?(report: Report): void;
}

/** It has no `trouble`: liveness probes point at the original's `/healthz`, which passes while the process answers. */
export interface DropIn extends DropInHooks, Pick<Service, "listen" | "metrics"> {
  /** Called at the start, and again at each SIGHUP. */
  translate(): Promise<Translation>;
}

async function load(dropIn: DropIn, log: Log): Promise<Prepared> {
  const translation = await dropIn.translate();
  const prepared = await prepare(translation, log, dropIn);
  log.level = translation.logLevel;
  for (const warning of translation.warnings) log.write("warn", warning);
  return prepared;
}

function logFaults({ outputs, problems }: Report, { pathOf }: Prepared, log: Log): void {
  for (const { key, action, reason } of outputs) {
    if (action === "failed") log.write("error", `${pathOf(key)}: ${reason}`);
    if (action === "held") log.write("error", `${pathOf(key)} stays as it is: ${reason}`);
  }
  for (const { level, source, message } of problems.map(withCode)) {
    log.write(level === "error" ? level : "warn", `${pathOf(source)}: ${message}`);
  }
}

export async function printConfig(translation: Translation): Promise<number> {
  const { text, warnings } = await equalConfig(translation);
  for (const warning of warnings) logToTerminal("warning", warning);
  await print(text);
  return exitStatus.done;
}

/** One pass. A signal lets the commands in hand finish. */
export async function runOnce(dropIn: DropIn): Promise<number> {
  const log = new Log();
  let ok = false;
  async function run(stop: AbortSignal): Promise<void> {
    const prepared = await load(dropIn, log);
    const runtime = prepared.adapt(openRuntime(prepared.config));
    const report = await runPass(runtime, { stop }).finally(runtime.close);
    logFaults(report, prepared, log);
    ok = report.ok;
  }
  await runService({ reload() {}, run });
  return statusOf(ok);
}

export async function runUntilStopped(dropIn: DropIn): Promise<number> {
  const log = new Log();
  const newsIn = followNews();
  const loaded = new WeakMap<Config, Prepared>();
  let current: Prepared;
  const supervisor = supervise({
    async load() {
      const prepared = await load(dropIn, log);
      loaded.set(prepared.config, prepared);
      return prepared.config;
    },
    adapt(runtime) {
      current = loaded.get(runtime.config) as Prepared;
      return current.adapt(runtime);
    },
    onChange(change) {
      log.write("debug", `${change.resource}: ${change.type}`);
      dropIn.onChange?.(change);
    },
    onNotice: (message) => log.write("warn", message),
    onReport(report, cutShort) {
      if (cutShort) return;
      log.write("debug", `rendered ${report.outputs.map(({ key }) => current.pathOf(key)).join(", ")}`);
      const news = newsIn(report, cutShort);
      if (news) logFaults(news, current, log);
      dropIn.onReport?.(report);
    },
    onReloaded: () => log.write("info", "reloaded the config"),
    onReloadFailed: (error) =>
      log.write("error", `the new config is not used, and the old one stays:\n${messageOf(error)}`),
  });
  await runService({ ...supervisor, listen: dropIn.listen, metrics: dropIn.metrics });
  return exitStatus.done;
}
