import { connect } from "../cluster/client/connection.ts";
import { sameCluster } from "../cluster/client/same-cluster.ts";
import { Transport } from "../cluster/client/transport.ts";
import { lifetimeOf, tooShort } from "../cluster/token/lifetime.ts";
import { proveToken } from "../cluster/token/proof.ts";
import { type Account, accountName, requestToken } from "../cluster/token/request.ts";
import { placeOf, storeToken } from "../cluster/token/store.ts";
import type { Config } from "../config/schema/config.ts";
import { unwritable } from "../config/schema/credential.ts";
import { ConfigError } from "../util/errors.ts";
import { chosen } from "./choose.ts";

export interface TokenOptions {
  account: Account;
  /** Default: the only one whose token can be stored. */
  cluster?: string;
  /** The kubectl context that may mint. */
  context?: string;
  lifetimeMs?: number;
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

/** Mints a token with kubectl's access, proves it and stores it. The result does not hold it. */
export async function mintToken(config: Config, options: TokenOptions) {
  const { account, context, cluster = onlyCandidate(config) } = options;
  const settings = chosen("cluster", cluster, config.clusters);
  if (settings.eks)
    throw new ConfigError(`cluster ${cluster} signs in through IAM (eks), and needs no token`);
  const fault = unwritable(settings.token);
  if (fault || !settings.token) throw new ConfigError(`cluster ${cluster} ${fault}`);
  const askedMs = options.lifetimeMs ?? (settings.rotate ? lifetimeOf(settings) : unrenewedLifetimeMs);

  const { signal } = new AbortController();
  const connection = await connect({ server: settings.server, ca: settings.ca }, signal);
  const kubectl = await connect({ context }, signal);
  try {
    // Before minting, or one cluster's token would be shown to another's server.
    if (!sameCluster(kubectl, connection)) {
      const which = context ? `the context ${context}` : "kubectl's current context";
      throw new ConfigError(
        `${which} is for ${kubectl.server.href}, but cluster ${cluster} is ${connection.server.href}; choose its context with --context`,
      );
    }
    const transport = new Transport(async () => kubectl);
    const { token, expiresAt, lifetimeMs } = await requestToken(transport, account, askedMs, signal);
    await proveToken({ config, cluster, connection }, account, token, signal);
    await storeToken(settings.token, token, signal);
    const warning = settings.rotate
      ? tooShort(lifetimeMs, askedMs)
      : `nothing renews this token; set rotate: true on cluster ${cluster}, or run this again before it expires`;
    const storedIn = placeOf(settings.token);
    return { cluster, account: accountName(account), storedIn, expiresAt, warning, lifetimeMs, askedMs };
  } finally {
    for (const { agent } of [connection, kubectl]) agent.destroy();
  }
}
