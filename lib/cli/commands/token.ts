import { connect } from "../../cluster/client/connection.ts";
import { sameCluster } from "../../cluster/client/same-cluster.ts";
import { Transport } from "../../cluster/client/transport.ts";
import { describeLifetime, lifetimeOf, tooShort } from "../../cluster/token/lifetime.ts";
import { proveToken } from "../../cluster/token/proof.ts";
import { type Account, accountName, requestToken, shortestLifetimeMs } from "../../cluster/token/request.ts";
import { placeOf, storeToken } from "../../cluster/token/store.ts";
import { loadConfig } from "../../config/load.ts";
import type { Config } from "../../config/schema/config.ts";
import { maxLifetimeMs, unwritable } from "../../config/schema/credential.ts";
import { parseDuration } from "../../config/schema/duration.ts";
import { ConfigError } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { printableLines } from "../../util/printable.ts";
import { configOption, defaultConfig, newCommand } from "../arguments.ts";
import { chosen } from "../choose.ts";
import { exitStatus } from "../exit-status.ts";
import { log } from "../terminal.ts";

interface Flags {
  config?: string;
  cluster?: string;
  context?: string;
  namespace: string;
  name: string;
  duration?: string;
  json?: boolean;
}

/** Without `rotate`, someone has to come back when it ends. */
const unrenewedLifetimeMs = 90 * 86_400_000;

function onlyCandidate({ clusters }: Config): string {
  const names = Object.keys(clusters);
  const storing = names.filter((name) => !unwritable(clusters[name]?.token));
  const [only, ...others] = storing.length > 0 ? storing : names;
  if (only !== undefined && others.length === 0) return only;
  throw new ConfigError(`choose a cluster with --cluster: ${[only, ...others].join(", ")}`);
}

function parseLifetime(text: string): number {
  const ms = parseDuration(text) ?? 0;
  if (ms >= shortestLifetimeMs && ms <= maxLifetimeMs) return ms;
  throw new ConfigError("--duration: expected from 10m to 49710d, with a unit, such as 24h or 30d");
}

function accountOf(flags: Flags): Account {
  for (const flag of ["namespace", "name"] as const) {
    if (!/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/.test(flags[flag]))
      throw new ConfigError(
        `--${flag}: expected a Kubernetes name, of lower-case letters, digits and dashes`,
      );
  }
  return { namespace: flags.namespace, serviceAccount: flags.name };
}

async function mintAndStore(config: Config, cluster: string, flags: Flags) {
  const settings = chosen("cluster", cluster, config.clusters);
  if (settings.eks)
    throw new ConfigError(`cluster ${cluster} signs in through IAM (eks), and needs no token`);
  const obstacle = unwritable(settings.token);
  if (obstacle || !settings.token) throw new ConfigError(`cluster ${cluster} ${obstacle}`);
  const account = accountOf(flags);
  const usualMs = settings.rotate ? lifetimeOf(settings) : unrenewedLifetimeMs;
  const askedMs = flags.duration === undefined ? usualMs : parseLifetime(flags.duration);

  const { signal } = new AbortController();
  const connection = await connect({ server: settings.server, ca: settings.ca }, signal);
  const kubectl = await connect({ context: flags.context }, signal);
  try {
    // Before minting, or one cluster's token would be shown to another's server.
    if (!sameCluster(kubectl, connection)) {
      const context = flags.context ? `the context ${flags.context}` : "kubectl's current context";
      throw new ConfigError(
        `${context} is for ${kubectl.server.href}, but cluster ${cluster} is ${connection.server.href}; choose its context with --context`,
      );
    }
    const { token, ...granted } = await requestToken(
      new Transport(async () => kubectl),
      account,
      askedMs,
      signal,
    );
    await proveToken({ config, cluster, connection }, account, token, signal);
    await storeToken(settings.token, token, signal);
    const warning = settings.rotate
      ? tooShort(granted.lifetimeMs, askedMs)
      : `nothing renews this token; set rotate: true on cluster ${cluster}, or run this again before it expires`;
    return { ...granted, askedMs, account: accountName(account), storedIn: placeOf(settings.token), warning };
  } finally {
    for (const { agent } of [connection, kubectl]) agent.destroy();
  }
}

export async function run(args: string[]): Promise<number> {
  const description =
    "Mint a service account's token with your kubectl access, and store it without showing it.";
  const flags = newCommand("kubecast token", description, [
    "kubecast token",
    "kubecast token --cluster paris --context paris-admin",
    "kubecast token --namespace edge --name publisher --duration 30d",
  ])
    .addOption(configOption())
    .option("--cluster <name>", "the cluster, where the config stores tokens for several")
    .option("--context <name>", "the kubectl context that may mint the token (default: the current one)")
    .option("-n, --namespace <name>", "the service account's namespace", "kubecast")
    .option("--name <name>", "the service account's name", "kubecast")
    .option("--duration <time>", "the lifetime to ask for (default: rotate's lifetime; 90d without rotate)")
    .option("--json", "print the result as JSON")
    .parse(args, { from: "user" })
    .opts<Flags>();

  const config = await loadConfig(flags.config ?? defaultConfig);
  const cluster = flags.cluster ?? onlyCandidate(config);
  const { account, storedIn, expiresAt, lifetimeMs, askedMs, warning } = await mintAndStore(
    config,
    cluster,
    flags,
  );
  const shortened =
    askedMs - lifetimeMs > 60_000 ? `; the server shortened it from ${describeLifetime(askedMs)}` : "";
  const text = [
    `Stored a token of ${account} for cluster ${cluster} in ${storedIn}.`,
    `It expires at ${expiresAt.toISOString()}, in ${describeLifetime(lifetimeMs)}${shortened}.`,
  ].join("\n");
  const result = { cluster, account, storedIn, expiresAt, warning };
  await print(`${flags.json ? JSON.stringify(result, null, 2) : printableLines(text).join("\n")}\n`);
  if (warning) log("warning", warning);
  return exitStatus.done;
}
