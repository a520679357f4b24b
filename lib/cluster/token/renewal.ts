import { resolveReference } from "../../config/references.ts";
import type { Config } from "../../config/schema/config.ts";
import { connectionTo } from "../client/connection.ts";
import { serverUrl } from "../client/http.ts";
import { Transport } from "../client/transport.ts";
import { tokenClaims } from "./claims.ts";
import { describeLifetime, lifetimeOf, renewalTime, tooShort } from "./lifetime.ts";
import { proveToken } from "./proof.ts";
import { requestToken } from "./request.ts";
import { placeOf, storeToken } from "./store.ts";

export interface Renewal {
  cluster: string;
  action: "renewed" | "unchanged" | "failed";
  /** Of the token that is stored now. */
  expiresAt?: Date;
  /** Why it failed, or a warning. */
  reason?: string;
}

/** Renews a cluster's stored token if that is due. `seen` hears of the old token's expiry, whatever happens next. */
export async function renewToken(
  config: Config,
  cluster: string,
  signal: AbortSignal,
  seen: (expiresAt: Date) => void,
): Promise<Renewal> {
  const settings = config.clusters[cluster];
  if (!settings?.server || !settings.token) throw new Error("rotate needs server and token");
  const mintAgain = `store a new one with \`kubecast token --cluster ${cluster}\``;
  const token = await resolveReference(settings.token, signal);
  const { namespace, serviceAccount, issuedAt, expiresAt } = tokenClaims(token);
  if (!namespace || !serviceAccount)
    throw new Error(`${placeOf(settings.token)} holds no service account's token; ${mintAgain}`);
  const unchanged: Renewal = { cluster, action: "unchanged", expiresAt };
  if (!expiresAt)
    return { ...unchanged, reason: `the token never expires, so it is not renewed; ${mintAgain}` };
  seen(expiresAt);
  if (Date.now() < renewalTime({ issuedAt, expiresAt }).getTime()) return unchanged;

  const ca = settings.ca && (await resolveReference(settings.ca, signal));
  const connection = { ...connectionTo(serverUrl(settings.server), ca, token), signInRemedy: mintAgain };
  const transport = new Transport(async () => connection);
  try {
    const account = { namespace, serviceAccount };
    const minted = await requestToken(transport, account, lifetimeOf(settings), signal);
    const reason = tooShort(minted.lifetimeMs, lifetimeOf(settings));
    if (minted.expiresAt < expiresAt) {
      const outlasts = `a new token would last only ${describeLifetime(minted.lifetimeMs)}, so the present one stays`;
      return { ...unchanged, reason: reason ?? outlasts };
    }
    await proveToken({ config, cluster, connection }, account, minted.token, signal);
    await storeToken(settings.token, minted.token, signal);
    return { cluster, action: "renewed", expiresAt: minted.expiresAt, reason };
  } finally {
    transport.close();
  }
}
