import type { Command, Option } from "commander";
import { loadConfig } from "../config/load.ts";
import { runPass } from "../pass/pass.ts";
import type { Report } from "../pass/report.ts";
import { openRuntime } from "../pass/runtime.ts";
import { print } from "../util/print.ts";
import { printableJson } from "../util/printable.ts";
import { configOption, defaultConfig, repeatable, shellLine } from "./arguments.ts";
import { paintFor } from "./format/colour.ts";
import { formatReport, type ReportContext } from "./format/report.ts";
import { withProgress } from "./progress.ts";

export interface PassFlags {
  config?: string;
  only?: string[];
  approve?: string[];
  json?: boolean;
}

export function onlyOption(): Option {
  return repeatable("--only <name>", "only this output, or the zone with this name or id");
}

export function withPassOptions(command: Command): Command {
  return command
    .addOption(configOption())
    .addOption(onlyOption())
    .addOption(repeatable("--approve <digest>", "release the held deletions that have this digest"))
    .option("--json", "print the report as JSON");
}

export function syncCommand({ config, only = [] }: PassFlags): string {
  const configWords = config === undefined ? [] : ["-c", config];
  return shellLine(["kubecast", "sync", ...configWords, ...only.flatMap((name) => ["--only", name])]);
}

export function reportContext(flags: PassFlags): ReportContext {
  return {
    paint: paintFor(process.stdout, process.env),
    cwd: process.cwd(),
    syncCommand: syncCommand(flags),
  };
}

export function passFor(flags: PassFlags, mode: { dryRun: boolean; diffs: boolean }): Promise<Report> {
  return withProgress("Reading the config", async (onProgress) => {
    const runtime = openRuntime(await loadConfig(flags.config ?? defaultConfig));
    try {
      return await runPass(runtime, { only: flags.only, approve: flags.approve, onProgress, ...mode });
    } finally {
      runtime.close();
    }
  });
}

export function printReport(report: Report, flags: PassFlags): Promise<void> {
  return print(flags.json ? printableJson(report) : formatReport(report, reportContext(flags)));
}
