// What a snapshot leaves out, apart from Secrets, unless it is asked to include them.
import { randomBytes } from "node:crypto";
import { parseExactJson, toExactJson } from "../../util/numeral.ts";
import { isRecord } from "../objects.ts";
import type { KubeObject } from "../types.ts";

/** Tools keep a copy of the whole manifest in these, with its `env` values. */
const manifestCopies = [
  "kubectl.kubernetes.io/last-applied-configuration",
  "kapp.k14s.io/original",
  "objectset.rio.cattle.io/applied",
  "banzaicloud.com/last-applied",
];

/** Stands for an `env` value that was left out, so that a template which needs one is held. No tenant can guess it. */
export const leftOut = {
  value: `left-out-${randomBytes(8).toString("hex")}`,
  remedy: "the snapshot leaves the values of env out; save it again with --include-secrets",
};

/** The variables of each container, in a pod or in any template for pods. */
function* variablesIn(data: unknown): Generator<Record<string, unknown>> {
  if (typeof data !== "object" || data === null) return;
  for (const [name, value] of Object.entries(data)) {
    if (name === "env" && Array.isArray(value)) yield* value.filter(isRecord);
    else if (typeof value === "object") yield* variablesIn(value);
  }
}

export function withoutPasswords(object: KubeObject): KubeObject {
  const copy = parseExactJson(toExactJson(object)) as KubeObject;
  for (const variable of variablesIn(copy)) delete variable.value;
  for (const name of manifestCopies) delete copy.metadata.annotations?.[name];
  return copy;
}

/** Changes freshly parsed objects. */
export function markLeftOut(objects: KubeObject[]): void {
  for (const variable of variablesIn(objects)) if (!variable.valueFrom) variable.value ??= leftOut.value;
}
