import * as z from "zod";
import { isS3Url } from "../aws/s3-url.ts";
import { probeReferences } from "../config/references.ts";
import type { ClusterConfig, Config, Reference } from "../config/schema/config.ts";
import { installKeysOf } from "../config/schema/install.ts";
import { webhookReferences } from "../config/schema/notify.ts";
import { functionsWithWork } from "./functions.ts";

export interface DeployContext {
  /** The names under `provider.environment`. */
  variables: string[];
  packageCredentials: boolean;
  /** Each kubeconfig that the config names, parsed, by its location. */
  kubeconfigs: Map<string, unknown>;
  /** The snapshots on disk that hold Secrets. */
  withSecrets: string[];
}

const useToken = "give the cluster a server, a ca and token: { ssm: NAME }, or eks: { name, region }";
const orAccept = "or set custom.kubecast.packageCredentials: true to accept that";
const exposure = "anyone who can download the function's code could read it";

const section = z.record(z.string(), z.unknown()).nullish();
const kubeconfigSchema = z.object({
  clusters: z.array(z.object({ cluster: section })).nullish(),
  users: z.array(z.object({ user: section })).nullish(),
});
const programKeys = ["exec", "auth-provider"];
const fileKeys = ["certificate-authority", "client-certificate", "client-key", "tokenFile", "token-file"];

function kubeconfigError(location: string, context: DeployContext): string | undefined {
  const parsed = kubeconfigSchema.safeParse(context.kubeconfigs.get(location));
  if (!parsed.success) return `${location} is not a kubeconfig; ${useToken}`;
  const users = parsed.data.users ?? [];
  const sections = [
    ...users.map(({ user }) => user),
    ...(parsed.data.clusters ?? []).map(({ cluster }) => cluster),
  ];
  const keyAmong = (keys: string[]) => keys.find((key) => sections.some((entries) => entries?.[key]));

  const program = keyAmong(programKeys);
  if (program)
    return `${location} gets credentials through ${program}, which cannot run in Lambda; ${useToken}`;
  if (!context.packageCredentials && !isS3Url(location)) {
    return `${location} would be packaged with its credentials, and ${exposure}; ${useToken}, ${orAccept}`;
  }
  const flatten = "save one context with `kubectl config view --minify --flatten` and name that file";
  const file = keyAmong(fileKeys);
  if (file) return `${location} names another file in ${file}, which is not packaged; ${flatten}`;
  if (users.length > 1) return `${location} holds the credentials of ${users.length} users; ${flatten}`;
  return undefined;
}

function clusterErrors(cluster: ClusterConfig, context: DeployContext): string[] {
  if (cluster.inCluster) return [`inCluster needs a pod's service account, and Lambda has none; ${useToken}`];
  if (cluster.kubeconfig) return [kubeconfigError(cluster.kubeconfig, context) ?? []].flat();
  if (cluster.snapshot) {
    if (context.packageCredentials || !context.withSecrets.includes(cluster.snapshot)) return [];
    const remedy = `save it without them, put it in S3, ${orAccept}`;
    return [`${cluster.snapshot} would be packaged with its Secrets, and ${exposure}; ${remedy}`];
  }
  if (!cluster.server && !cluster.eks) return [`Lambda has no kubectl context to fall back on; ${useToken}`];

  const errors: string[] = [];
  const { file } = cluster.token ?? {};
  if (file && !isS3Url(file) && !context.packageCredentials) {
    errors.push(
      `the token in ${file} would be packaged, and ${exposure}; use token: { ssm: NAME }, ${orAccept}`,
    );
  }
  for (const field of ["ca", "token"] as const) {
    const name = cluster[field]?.env;
    if (name && !context.variables.includes(name)) {
      errors.push(
        `the functions have no variable ${name}, and it is not copied from this shell; use ${field}: { ssm: NAME }, or set it under provider.environment, where it is visible in the stack's template`,
      );
    }
  }
  return errors;
}

function referenceErrors(references: Reference[], context: DeployContext): string[] {
  const useSsm = "use { ssm: NAME }";
  return references.flatMap(({ file, env }) => {
    if (file && !isS3Url(file) && !context.packageCredentials)
      return `${file} would be packaged, and ${exposure}; ${useSsm}, ${orAccept}`;
    if (env && !context.variables.includes(env))
      return `the functions have no variable ${env}; ${useSsm}, or set it under provider.environment`;
    return [];
  });
}

/** Fixed records need no cluster, so a config that has nothing else may leave `clusters` out. */
function readsNoCluster({ outputs, pools, dns, clusters }: Config): boolean {
  const named = Object.values(clusters).flatMap(Object.keys);
  const users = [
    ...Object.keys(outputs),
    ...Object.keys(pools),
    ...(dns?.records ?? []).filter(({ values }) => !values),
  ];
  return named.length === 0 && users.length === 0;
}

/** What works on a laptop but would fail, or leak, in Lambda: each with its remedy. */
export function deployErrors(config: Config, context: DeployContext): string[] {
  if (functionsWithWork(config).length === 0) return ["there is nothing to deploy; add outputs or dns"];
  const errors: string[] = [];
  if (!isS3Url(config.store)) {
    errors.push(
      "store: a folder does not outlast a Lambda invocation; remove store to get a bucket, or name an s3:// URL",
    );
  }
  for (const [key, output] of Object.entries(config.outputs)) {
    const keys = installKeysOf(output).join(", ");
    if (keys)
      errors.push(`outputs.${key}: Lambda has no use for ${keys}; give that to kubecast pull on the host`);
  }
  for (const { name, file } of config.dns?.zones ?? []) {
    if (file)
      errors.push(`dns.zones: ${name} is a file, which Lambda cannot keep; remove file to use Route 53`);
  }
  for (const [name, cluster] of readsNoCluster(config) ? [] : Object.entries(config.clusters)) {
    errors.push(...clusterErrors(cluster, context).map((error) => `clusters.${name}: ${error}`));
  }
  const secrets = { "healthCheck.headers": probeReferences(config), notify: webhookReferences(config) };
  for (const [key, references] of Object.entries(secrets)) {
    errors.push(...referenceErrors(references, context).map((error) => `${key}: ${error}`));
  }
  return errors;
}
