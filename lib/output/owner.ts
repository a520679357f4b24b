import type { StoredObject } from "../store/store.ts";

/** Why this owner may not write the output, if it may not. */
export function foreignOwner(
  key: string,
  stored: StoredObject | undefined,
  owner: string | undefined,
): string | undefined {
  if (stored?.owner === undefined || stored.owner === owner) return undefined;
  const ours = owner === undefined ? "has no owner" : `has the owner ${owner}`;
  const handOver = `kubecast release --output ${key}${owner === undefined ? "" : ` --to ${owner}`} --apply`;
  return `it belongs to the owner ${stored.owner}, and this config ${ours}. Give this config a store of its own, or hand the output over with a config of ${stored.owner}: ${handOver}`;
}
