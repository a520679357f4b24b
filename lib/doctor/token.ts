import { X509Certificate } from "node:crypto";
import type { Agent } from "node:https";
import type { Account } from "../access/needs.ts";
import type { Connection } from "../cluster/client/http.ts";
import { ApiError, type Transport } from "../cluster/client/transport.ts";
import { type TokenClaims, tokenClaims } from "../cluster/token/claims.ts";
import type { ClusterConfig } from "../config/schema/config.ts";
import { messageOf } from "../util/errors.ts";
import { expiryText, judgeCertificate, judgeToken, type Lifetime } from "./expiry.ts";
import { type Deadline, failed, ok, type Verdict, within } from "./finding.ts";

/** How the user gives the cluster a working credential. */
export function credentialRemedy({ token, server, eks, inCluster }: ClusterConfig): string {
  if (eks) return "check the AWS credentials, and give their IAM role an access entry in the EKS cluster";
  if (inCluster) return "run kubecast in a pod that has its service account's token mounted";
  if (token?.ssm || token?.secretsManager) return "store a new token with `kubecast token`";
  if (token) return `put a service account's token in ${token.file ?? `$${token.env}`}`;
  return server ? "give the cluster a `token`" : "log in again, so that kubectl works with this context";
}

function claimsOf({ headers }: Connection): TokenClaims {
  return tokenClaims(headers.authorization?.replace(/^Bearer /, "") ?? "");
}

/** The service account that the connection signs in as, if it is one. */
export function accountOf(connection: Connection): Account | undefined {
  const { namespace, serviceAccount: name } = claimsOf(connection);
  return namespace && name ? { namespace, name } : undefined;
}

function lifetimeOf(connection: Connection): Lifetime | undefined {
  const { issuedAt, expiresAt } = claimsOf(connection);
  return expiresAt && { from: issuedAt?.getTime(), until: expiresAt.getTime() };
}

export async function checkToken(
  config: ClusterConfig,
  connection: Connection,
  transport: Transport,
  deadline: Deadline,
): Promise<Verdict> {
  const replace = credentialRemedy(config);
  const lifetime = lifetimeOf(connection);
  const now = Date.now();
  try {
    await within(deadline, (signal) => transport.request({ path: "/api" }, signal, 1));
  } catch (error) {
    const status = error instanceof ApiError ? error.status : undefined;
    if (status === 401 && lifetime && lifetime.until <= now)
      return failed(`it ${expiryText(lifetime.until, now)}`, replace);
    if (status === 401) {
      const why = "they are missing, revoked, or of another cluster";
      return failed(`the server does not accept the credentials: ${why}`, replace);
    }
    if (status !== 403)
      return failed(messageOf(error), "check that `server` is a working Kubernetes API server, on https://");
    // Any other user who is forbidden has been recognised.
    if (messageOf(error).includes("system:anonymous"))
      return failed("the server takes the requests as anonymous", replace);
  }

  if (config.eks || config.inCluster || connection.expiresAt !== undefined)
    return ok("it is accepted, and a new one is fetched when needed");
  const { cert } = (connection.agent as Agent).options;
  if (cert && !connection.headers.authorization) {
    const { validFrom, validTo } = new X509Certificate(cert as string | Buffer);
    const valid = { from: Date.parse(validFrom), until: Date.parse(validTo) };
    return judgeCertificate("the client certificate is accepted, and", valid, now, replace);
  }
  if (!connection.headers.authorization) return ok("the server asks for none");
  if (config.rotate && !accountOf(connection))
    return failed("it is accepted, but rotate can renew only a service account's token", replace);
  return judgeToken(lifetime, { rotated: Boolean(config.rotate), now, replace });
}
