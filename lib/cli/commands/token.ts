import { describeLifetime } from "../../cluster/token/lifetime.ts";
import { type Account, shortestLifetimeMs } from "../../cluster/token/request.ts";
import { maxLifetimeMs } from "../../config/schema/credential.ts";
import { parseDuration } from "../../config/schema/duration.ts";
import { mintToken } from "../../operations/token.ts";
import { ConfigError } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { printableLines } from "../../util/printable.ts";
import { configOption, namedConfig, newCommand } from "../arguments.ts";
import { exitStatus, log } from "../terminal.ts";

interface Flags {
  config?: string;
  cluster?: string;
  context?: string;
  namespace: string;
  name: string;
  duration?: string;
  json?: boolean;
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

  const config = await namedConfig(flags.config);
  const { lifetimeMs, askedMs, ...result } = await mintToken(config, {
    cluster: flags.cluster,
    context: flags.context,
    account: accountOf(flags),
    lifetimeMs: flags.duration === undefined ? undefined : parseLifetime(flags.duration),
  });
  const { cluster, account, storedIn, expiresAt, warning } = result;
  const shortened =
    askedMs - lifetimeMs > 60_000 ? `; the server shortened it from ${describeLifetime(askedMs)}` : "";
  const text = [
    `Stored a token of ${account} for cluster ${cluster} in ${storedIn}.`,
    `It expires at ${expiresAt.toISOString()}, in ${describeLifetime(lifetimeMs)}${shortened}.`,
  ].join("\n");
  await print(`${flags.json ? JSON.stringify(result, null, 2) : printableLines(text).join("\n")}\n`);
  if (warning) log("warning", warning);
  return exitStatus.done;
}
