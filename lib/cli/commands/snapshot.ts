import { openClusters } from "../../cluster/clusters.ts";
import type { Config } from "../../config/schema/config.ts";
import { queriesOf } from "../../operations/queries.ts";
import { openRuntime } from "../../pass/runtime.ts";
import { ConfigError } from "../../util/errors.ts";
import { sizeFault, sizeLimits } from "../../util/limits.ts";
import { print } from "../../util/print.ts";
import { configOption, newCommand } from "../arguments.ts";
import { chosen } from "../choose.ts";
import { exitStatus } from "../exit-status.ts";
import { optionalConfig } from "../optional-config.ts";
import { withProgress } from "../progress.ts";
import { type Read, snapshotItems } from "../snapshot-items.ts";
import { snapshotText } from "../snapshot-text.ts";
import { log } from "../terminal.ts";

interface Flags {
  config?: string;
  cluster?: string;
  namespace?: string;
  selector?: string;
  includeSecrets?: boolean;
  json?: boolean;
}

function clusterName(config: Config, name: string | undefined): string {
  const names = Object.keys(config.clusters);
  const cluster = name ?? (names.length === 1 ? names[0] : undefined);
  if (cluster === undefined) {
    throw new ConfigError(`a snapshot holds one cluster; choose with --cluster: ${names.join(", ")}`);
  }
  chosen("cluster", cluster, config.clusters);
  return cluster;
}

async function readNamed(config: Config, cluster: string, names: string[], flags: Flags): Promise<Read[]> {
  const clusters = openClusters(config.clusters);
  try {
    const reader = clusters.reader(new AbortController().signal);
    const namespace = flags.namespace === "*" ? undefined : flags.namespace;
    const scope = { cluster, namespace, labelSelector: flags.selector };
    const queries = names.map((resource) => ({ ...scope, resource }));
    const reads = await Promise.all(
      queries.map(async (query) => ({ query, answer: await reader.read(query) })),
    );
    for (const { answer } of reads)
      if (answer.state === "not-installed") throw new ConfigError(answer.message);
    return reads;
  } finally {
    clusters.close();
  }
}

async function readConfigured(config: Config, cluster: string, flags: Flags): Promise<Read[]> {
  const example = 'as in "kubecast snapshot nodes services"';
  if (flags.namespace !== undefined || flags.selector !== undefined) {
    throw new ConfigError(`--namespace and --selector narrow resources that are named, ${example}`);
  }
  const runtime = openRuntime(config);
  try {
    const queries = await queriesOf(runtime);
    for (const warning of queries.warnings) log("warning", warning);
    const reads = queries.reads.filter(({ query }) => query.cluster === cluster);
    if (reads.length === 0) {
      throw new ConfigError(`no config reads from cluster ${cluster}; name the resources, ${example}`);
    }
    // Pools see only some of a node's fields; whole nodes also serve the next template.
    const reader = runtime.clusters.reader(new AbortController().signal);
    return await Promise.all(
      reads.map(async (read) => {
        if (!read.query.view || read.answer.state !== "read") return read;
        const query = { ...read.query, view: undefined };
        return { query, answer: await reader.read(query) };
      }),
    );
  } finally {
    runtime.close();
  }
}

export async function run(args: string[]): Promise<number> {
  const command = newCommand("kubecast snapshot", "Print cluster objects as a List, to work from offline.", [
    "kubecast snapshot > cluster.yaml   # what the config reads",
    "kubecast snapshot nodes services endpointslices -n shop > shop.yaml",
    "kubecast snapshot -c prod.yaml --cluster paris --json > paris.json",
  ])
    .argument("[resource...]", "kubectl names (default: what the config reads)")
    .addOption(configOption())
    .option("--cluster <name>", "the cluster to read, where the config has several")
    .option("-n, --namespace <name>", "only this namespace of the named resources (default: all)")
    .option("-l, --selector <labels>", "only the named resources' objects with these labels")
    .option("--include-secrets", "write Secrets and the values of env too, unencrypted")
    .option("--json", "print JSON instead of YAML")
    .parse(args, { from: "user" });
  const flags = command.opts<Flags>();
  const names = command.args.flatMap((name) => name.split(",")).filter(Boolean);

  const config = await optionalConfig(flags.config);
  const cluster = clusterName(config, flags.cluster);
  const reads = await withProgress(`Reading cluster ${cluster}`, () =>
    names.length > 0 ? readNamed(config, cluster, names, flags) : readConfigured(config, cluster, flags),
  );
  const { items, coverage, warnings } = snapshotItems(reads, flags.includeSecrets ?? false);
  for (const warning of warnings) log("warning", warning);
  let bytes = 0;
  for (const piece of snapshotText(items, coverage, flags.json ? "json" : "yaml")) {
    bytes += Buffer.byteLength(piece);
    await print(piece);
  }
  const fault = sizeFault(bytes, flags.json ? sizeLimits.snapshot : sizeLimits.yamlSnapshot);
  if (fault) log("warning", `kubecast cannot read this snapshot back: ${fault}`);
  return exitStatus.done;
}
