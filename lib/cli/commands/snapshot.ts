import type { Config } from "../../config/schema/config.ts";
import { chosen } from "../../operations/choose.ts";
import { type SnapshotOptions, takeSnapshot } from "../../operations/snapshot.ts";
import { ConfigError } from "../../util/errors.ts";
import { sizeFault, sizeLimits } from "../../util/limits.ts";
import { print } from "../../util/print.ts";
import { configOption, newCommand, optionalConfig } from "../arguments.ts";
import { snapshotText } from "../format/snapshot.ts";
import { exitStatus, log, withProgress } from "../terminal.ts";

type Flags = Partial<SnapshotOptions> & { config?: string; json?: boolean };

function clusterName(config: Config, name: string | undefined): string {
  const names = Object.keys(config.clusters);
  const cluster = name ?? (names.length === 1 ? names[0] : undefined);
  if (cluster === undefined) {
    throw new ConfigError(`a snapshot holds one cluster; choose with --cluster: ${names.join(", ")}`);
  }
  chosen("cluster", cluster, config.clusters);
  return cluster;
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
  const resources = command.args.flatMap((name) => name.split(",")).filter(Boolean);

  const config = await optionalConfig(flags.config);
  const cluster = clusterName(config, flags.cluster);
  const { items, coverage } = await withProgress(`Reading cluster ${cluster}`, () =>
    takeSnapshot(config, { ...flags, cluster, resources, onWarning: (message) => log("warning", message) }),
  );
  let bytes = 0;
  for (const piece of snapshotText(items, coverage, flags.json ? "json" : "yaml")) {
    bytes += Buffer.byteLength(piece);
    await print(piece);
  }
  const fault = sizeFault(bytes, flags.json ? sizeLimits.snapshot : sizeLimits.yamlSnapshot);
  if (fault) log("warning", `kubecast cannot read this snapshot back: ${fault}`);
  return exitStatus.done;
}
