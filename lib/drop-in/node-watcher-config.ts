import { resolve } from "node:path";
import * as z from "zod";
import { ConfigError, messageOf } from "../util/errors.ts";
import { canonicalIp } from "../util/ip.ts";
import { type Address, parseAddress } from "../util/listen-address.ts";
import { logLevels } from "./log.ts";
import { lenientObject, type SettingsFile, scalarText, settingsOf } from "./settings-file.ts";
import { placeOutputs, type Translation } from "./translation.ts";

export interface NodeWatcherFlags {
  template?: string;
  output?: string;
  kubeconfig?: string;
  logLevel?: string;
  metricsAddr?: string;
}

export interface Host {
  cwd: string;
  /** It is a pod, and has no kubeconfig in the usual places. */
  inCluster: boolean;
}

function fileSchema(warnings: string[]) {
  const text = scalarText.default("");
  const shape = {
    templatePath: text,
    outputPath: text,
    command: text,
    kubeConfig: text,
    logLevel: text,
    metricsAddr: text,
    staticIPs: z.array(scalarText).default([]),
    resyncInterval: z.int().min(0).default(300),
    minNodeCount: z.int().min(0).default(1),
    commandTimeout: z.int().min(1).default(30),
  };
  return lenientObject(shape, warnings);
}

export function translateNodeWatcher(
  flags: NodeWatcherFlags,
  file: SettingsFile | undefined,
  { cwd, inCluster }: Host,
): Translation & { listen: Address } {
  const warnings: string[] = [];
  const settings = settingsOf(file, fileSchema(warnings));
  const { command, staticIPs } = settings;
  const template = flags.template || settings.templatePath;
  const output = flags.output || settings.outputPath;
  const place = file?.location ?? "the file that --config names (none was found)";
  const missing = [
    !template && `templatePath is required; set it in ${place}, or give --template`,
    !output && `outputPath is required; set it in ${place}, or give --output`,
    !command && `command is required; set it in ${place}`,
  ].filter(Boolean);
  if (missing.length > 0) throw new ConfigError([...warnings, ...missing].join("\n"));

  const level = flags.logLevel || settings.logLevel || "info";
  const logLevel = logLevels.find((known) => known === level);
  if (!logLevel) warnings.push(`the log level ${JSON.stringify(level)} is unknown, so it is info`);

  const rendering = {
    template: resolve(cwd, template),
    engine: "go",
    pool: "nodes",
    raw: true,
    allowEmpty: true,
  };
  const reloading = { reload: [command, output], rollback: false, timeout: `${settings.commandTimeout}s` };
  const { store, outputs, paths } = placeOutputs(
    new Map([[resolve(cwd, output), { ...rendering, ...reloading }]]),
  );
  const kubeconfig = flags.kubeconfig || settings.kubeConfig;
  const usual = inCluster ? { inCluster } : {};
  const nodes = {
    staticIPs: staticIPs.filter((text) => canonicalIp(text)),
    minNodes: settings.minNodeCount,
    includeNotReady: true,
    includeCordoned: true,
  };
  return {
    document: {
      store,
      clusters: { default: kubeconfig ? { kubeconfig: resolve(cwd, kubeconfig) } : usual },
      pools: { nodes },
      outputs,
      watch: { resync: `${settings.resyncInterval}s` },
    },
    paths,
    follows: true,
    staticIPs,
    listen: addressOf(flags.metricsAddr || settings.metricsAddr || "localhost:8089"),
    logLevel: logLevel ?? "info",
    warnings,
  };
}

function addressOf(text: string): Address {
  try {
    const { host, port } = parseAddress(text);
    // Go takes the IPv4 address of a name, where Node may take ::1.
    return { host: host === "localhost" ? "127.0.0.1" : host, port };
  } catch (error) {
    throw new ConfigError(`metricsAddr: ${messageOf(error)}`);
  }
}
