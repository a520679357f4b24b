import { resolve } from "node:path";
import * as z from "zod";
import { ConfigError } from "../util/errors.ts";
import { expectedDuration, parsePeriod } from "./go-flags.ts";
import type { LogLevel } from "./log.ts";
import { lenientObject, type SettingsFile, scalarText, settingsOf } from "./settings-file.ts";
import { durationText, type Output, placeOutputs, type Translation } from "./translation.ts";

/** Durations are in milliseconds. */
export interface KubeTemplateFlags {
  template?: string[];
  master?: string;
  kubeConfig?: string;
  guessKubeApiSettings?: boolean;
  pollPeriod?: number;
  pollTime?: number;
  commandTimeout?: number;
  leftDelimiter?: string;
  rightDelimiter?: string;
  v?: string;
  logtostderr?: boolean;
  alsologtostderr?: boolean;
  stderrthreshold?: string;
  logDir?: string;
  logFile?: string;
}

interface Entry {
  path?: string;
  output?: string;
  command?: string;
  timeoutMs: number;
}

const defaultMaster = "http://127.0.0.1:8080/";
const defaultMs = 15_000;
const shortestPollMs = 100;
/** About the longest that a timer can wait. */
const noLimit = "24d";

function fileSchema(warnings: string[]) {
  const text = scalarText.optional();
  const period = scalarText
    .transform(parsePeriod)
    .pipe(z.number({ error: expectedDuration }))
    .optional();
  const entry = lenientObject(
    { path: text, output: text, command: text, "command-timeout": period },
    warnings,
  );
  const periods = { "poll-period": period, "poll-time": period, "command-timeout": period };
  return lenientObject({ master: text, ...periods, templates: z.array(entry).default([]) }, warnings);
}

export function translateKubeTemplate(
  flags: KubeTemplateFlags,
  file: SettingsFile | undefined,
  cwd: string,
): Translation {
  const warnings: string[] = [];
  const settings = settingsOf(file, fileSchema(warnings));
  const timeoutMs = flags.commandTimeout ?? settings["command-timeout"];
  const entries: Entry[] = [
    // kube-template gave these no limit, so the default one must not start to cut them short.
    ...(flags.template ?? []).flatMap(splitAtCommas).map((text) => entryOf(text, timeoutMs ?? 0)),
    ...settings.templates.map((each) => ({
      ...each,
      timeoutMs: each["command-timeout"] ?? timeoutMs ?? defaultMs,
    })),
  ];
  const byPath = outputsOf(entries, flags, cwd, warnings);
  if (byPath.size === 0) {
    const remedy = "no templates; give --template PATH:OUTPUT, or list them in kube-template.yaml";
    throw new ConfigError([...warnings, remedy].join("\n"));
  }
  if (flags.logDir || flags.logFile) warnings.push("no log files are written; the log goes to stderr");

  const pollMs =
    flags.pollTime ?? flags.pollPeriod ?? settings["poll-time"] ?? settings["poll-period"] ?? defaultMs;
  const poll = durationText(Math.max(pollMs, shortestPollMs));
  const { store, outputs, paths } = placeOutputs(byPath);
  const clusters = { default: clusterOf(flags, flags.master || settings.master || defaultMaster, cwd) };
  const watch = pollMs > 0 ? { poll, resync: poll } : { resync: "0s" };
  const document = { store, clusters, outputs, watch };
  return { document, paths, follows: pollMs > 0, logLevel: logLevelOf(flags), warnings };
}

/** As a line of CSV: double quotes around a whole field keep its commas. */
function splitAtCommas(text: string): string[] {
  return [...text.matchAll(/"((?:[^"]|"")*)"(?=,|$)|[^,]+/g)].map(
    ([bare, quoted]) => quoted?.replaceAll('""', '"') ?? bare,
  );
}

function entryOf(text: string, timeoutMs: number): Entry {
  const [path, output, ...command] = text.split(":");
  return { path, output, command: command.join(":"), timeoutMs };
}

function outputsOf(entries: Entry[], flags: KubeTemplateFlags, cwd: string, warnings: string[]) {
  const { leftDelimiter: left, rightDelimiter: right } = flags;
  const seen = new Set<string>();
  const byPath = new Map<string, Output>();
  for (const { path, output, command, timeoutMs } of entries) {
    if (!path || !output) {
      warnings.push(
        `the template ${JSON.stringify(path || output || "")} is skipped: it needs a path and an output`,
      );
      continue;
    }
    if (seen.has(path)) {
      warnings.push(`${path} is listed twice, so its entry for ${output} is skipped`);
      continue;
    }
    seen.add(path);
    const target = resolve(cwd, output);
    if (byPath.has(target)) warnings.push(`${output} has two templates; only the last, ${path}, is used`);
    const timeout = timeoutMs > 0 ? durationText(timeoutMs) : noLimit;
    byPath.set(target, {
      template: resolve(cwd, path),
      engine: "go",
      ...((left || right) && { delimiters: [left || "{{", right || "}}"] }),
      raw: true,
      allowEmpty: true,
      allowSecrets: true,
      mode: "0644",
      ...(command?.trim() && { reload: command, rollback: false, timeout }),
    });
  }
  return byPath;
}

function clusterOf(flags: KubeTemplateFlags, master: string, cwd: string) {
  if (flags.guessKubeApiSettings) return { inCluster: true };
  if (flags.kubeConfig) return { kubeconfig: resolve(cwd, flags.kubeConfig) };
  return { server: master.includes("://") ? master : `http://${master}` };
}

/** As in glog, the threshold counts only once stderr no longer gets everything. */
function logLevelOf({
  v,
  logtostderr = true,
  alsologtostderr,
  stderrthreshold = "",
}: KubeTemplateFlags): LogLevel {
  if (logtostderr || alsologtostderr || /^(0|info)$/i.test(stderrthreshold)) {
    return Number(v) > 0 ? "debug" : "info";
  }
  return /^(1|warning)$/i.test(stderrthreshold) ? "warn" : "error";
}
