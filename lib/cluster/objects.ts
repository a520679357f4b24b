import { compareText } from "../util/collections.ts";
import { Numeral } from "../util/numeral.ts";
import type { KubeObject } from "./types.ts";

export function compareObjects({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return compareText(a.name, b.name) || compareText(a.namespace ?? "", b.namespace ?? "");
}

/** `managedFields` is often half of an object, and of no use to a template. */
export function withoutManagedFields(object: KubeObject): KubeObject {
  const { managedFields: _, ...metadata } = object.metadata as KubeObject["metadata"] & {
    managedFields?: unknown;
  };
  return { ...object, metadata };
}

export function valueAt(object: unknown, path: string): unknown {
  return path
    .split(".")
    .reduce((value, key) => (isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined), object);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Numeral);
}
