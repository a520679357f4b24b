import { STSClient } from "@aws-sdk/client-sts";
import type { RequestPresigner, RequestSigner } from "@smithy/types";
import { messageOf } from "../util/errors.ts";
import { clientOptions } from "./client-options.ts";

export interface EksCluster {
  name: string;
  region: string;
}

/** EKS accepts a token for 15 minutes from its signing, and its own clients stop at 14. */
const tokenUseMs = 13 * 60_000;

export function missingCredentials(error: unknown): never {
  throw new Error(`\`eks\` needs AWS credentials: ${messageOf(error)}`);
}

/** A presigned GetCallerIdentity URL, which the cluster calls to learn who we are. */
export async function eksToken({ name, region }: EksCluster): Promise<{ token: string; expiresAt: number }> {
  // The client lends its credential chain, its signer and its knowledge of partitions. It sends nothing.
  const { config } = new STSClient({ ...clientOptions, region });
  const sts = config.endpointProvider({ Region: region, UseFIPS: false, UseDualStack: false }).url;
  const { expiration } = await config.credentials().catch(missingCredentials);
  // It is SigV4's signer, which the client's type shows only half of.
  const signer = (await config.signer()) as RequestSigner & RequestPresigner;
  const signingDate = new Date();
  const request = {
    method: "GET",
    protocol: sts.protocol,
    hostname: sts.hostname,
    path: sts.pathname,
    headers: { host: sts.host, "x-k8s-aws-id": name },
    query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
  };
  const { query } = await signer.presign(request, { expiresIn: 60, signingDate });
  const url = `${sts.origin}/?${new URLSearchParams(query as Record<string, string>)}`;
  return {
    token: `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`,
    expiresAt: Math.min(signingDate.getTime() + tokenUseMs, expiration?.getTime() ?? Infinity),
  };
}
