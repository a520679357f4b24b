import { parseJson } from "../client/http.ts";
import { ApiError, type Transport } from "../client/transport.ts";

export interface Account {
  namespace: string;
  serviceAccount: string;
}

export interface Minted {
  token: string;
  expiresAt: Date;
  /** What the server granted, which may be less than was asked for. */
  lifetimeMs: number;
}

interface Answer {
  metadata?: { creationTimestamp?: string };
  status?: { token?: string; expirationTimestamp?: string };
}

/** The API server refuses less. */
export const shortestLifetimeMs = 600_000;

export const accountName = ({ namespace, serviceAccount }: Account): string =>
  `${namespace}/${serviceAccount}`;

export async function requestToken(
  transport: Transport,
  account: Account,
  lifetimeMs: number,
  signal: AbortSignal,
): Promise<Minted> {
  const [namespace, name] = [account.namespace, account.serviceAccount].map(encodeURIComponent);
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
  const spec = { expirationSeconds: Math.round(lifetimeMs / 1000) };
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec };
  const response = await transport.request({ path, body }, signal).catch((error: unknown) => {
    throw explained(error, account);
  });
  const { metadata, status } = parseJson<Answer>(response.body) ?? {};
  const expiresAt = new Date(status?.expirationTimestamp ?? Number.NaN);
  if (!status?.token || Number.isNaN(expiresAt.getTime()))
    throw new Error("the answer to a TokenRequest holds no token; set `server` to the API server itself");
  // By the server's clock, and in whole minutes, since it reads that clock twice.
  const issuedAt = Date.parse(metadata?.creationTimestamp ?? "") || Date.now();
  const minutes = Math.round((expiresAt.getTime() - issuedAt) / 60_000);
  return { token: status.token, expiresAt, lifetimeMs: minutes * 60_000 };
}

function explained(error: unknown, account: Account): unknown {
  if (!(error instanceof ApiError)) return error;
  const name = accountName(account);
  if (error.status === 404)
    return new Error(
      `there is no service account ${name}; create it with \`kubecast rbac | kubectl apply -f -\``,
    );
  if (error.status !== 403) return error;
  return new Error(`${error.message}; grant the verb "create" on serviceaccounts/token for ${name}`);
}
