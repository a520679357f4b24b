import type { Answer, Query } from "./types.ts";

/** It is made with the cluster and cannot be deleted, so its UID is the cluster's. */
export const identityNamespace = "kube-system";

export function identityQuery(cluster: string): Query {
  const fieldSelector = `metadata.name=${identityNamespace}`;
  return { cluster, resource: "namespaces", fieldSelector, optional: true };
}

export function uidOf(answer: Answer): string | undefined {
  return answer.state === "read" ? answer.items[0]?.metadata.uid : undefined;
}
