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

/** The STS client lends its credential chain, its signer and its knowledge of partitions. It sends nothing. */
async function signerFor(region: string) {
  const { config } = new STSClient({ ...clientOptions, region });
  const sts = config.endpointProvider({ Region: region, UseFIPS: false, UseDualStack: false }).url;
  const credentials = await config.credentials().catch((error: unknown) => {
    throw new Error(`\`eks\` needs AWS credentials: ${messageOf(error)}`);
  });
  // It is SigV4's signer, which the client's type shows only half of.
  const signer = (await config.signer()) as RequestSigner & RequestPresigner;
  return { signer, sts, expiration: credentials.expiration };
}

const requestTo = (url: URL, headers: Record<string, string> = {}) => ({
  method: "GET",
  protocol: url.protocol,
  hostname: url.hostname,
  path: url.pathname,
  headers: { host: url.host, ...headers },
});

/** A presigned GetCallerIdentity URL, which the cluster calls to learn who we are. */
export async function eksToken({ name, region }: EksCluster): Promise<{ token: string; expiresAt: number }> {
  const { signer, sts, expiration } = await signerFor(region);
  const signingDate = new Date();
  const request = {
    ...requestTo(sts, { "x-k8s-aws-id": name }),
    query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
  };
  const { query } = await signer.presign(request, { expiresIn: 60, signingDate });
  const url = `${sts.origin}/?${new URLSearchParams(query as Record<string, string>)}`;
  return {
    token: `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`,
    expiresAt: Math.min(signingDate.getTime() + tokenUseMs, expiration?.getTime() ?? Infinity),
  };
}

interface Description {
  cluster?: { status?: string; endpoint?: string; certificateAuthority?: { data?: string } };
}

/** DescribeCluster, which is one signed GET. */
export async function describeCluster(
  { name, region }: EksCluster,
  signal: AbortSignal,
): Promise<{ server: string; ca: string }> {
  const { signer, sts } = await signerFor(region);
  const { AWS_ENDPOINT_URL_EKS, AWS_ENDPOINT_URL } = process.env;
  const endpoint = AWS_ENDPOINT_URL_EKS || AWS_ENDPOINT_URL || sts.origin.replace("//sts.", "//eks.");
  const url = new URL(`${endpoint.replace(/\/$/, "")}/clusters/${name}`);
  const { headers } = await signer.sign(requestTo(url), { signingService: "eks" });
  const fault = (reason: string) =>
    new Error(`cannot describe the EKS cluster ${name} in ${region}: ${reason}`);

  const deadline = AbortSignal.any([
    signal,
    AbortSignal.timeout(clientOptions.requestHandler.requestTimeout),
  ]);
  const response = await fetch(url, { headers, redirect: "error", signal: deadline }).catch(
    (error: Error) => {
      const remedy = "without a route to the EKS API, give the cluster's server and ca";
      throw fault(`${messageOf(error.cause ?? error)}; ${remedy}`);
    },
  );
  // The body of a refusal stays out: for a bad signature it quotes the session token.
  const { cluster } = ((await response.json().catch(() => undefined)) ?? {}) as Description;
  if (response.status === 404) throw fault("it does not exist; check eks.name, eks.region and the account");
  if (response.status === 403)
    throw fault("access denied; check the AWS credentials, and allow eks:DescribeCluster on it");
  if (!response.ok) throw fault(`EKS answered ${response.status}`);
  const ca = cluster?.certificateAuthority?.data;
  if (!cluster?.endpoint || !ca) throw fault(`it has no endpoint yet; its status is ${cluster?.status}`);
  return { server: cluster.endpoint, ca: Buffer.from(ca, "base64").toString() };
}
