import { dirname, join, relative, sep } from "node:path";
import type * as z from "zod";
import type { configSchema } from "../config/schema/config.ts";
import { isInternalKey } from "../config/store-keys.ts";
import type { LogLevel } from "./log.ts";

type Written = z.input<typeof configSchema>;

export interface Output {
  template: string;
  [key: string]: unknown;
}

/** Another tool's flags and file, as a `kubecast.yaml` and the little that such a file cannot say. */
export interface Translation {
  document: Omit<Written, "outputs"> & { store: string; outputs: Record<string, Output> };
  /** The file that each output's key stands for. */
  paths: Map<string, string>;
  /** False: render at the start and at each reload only. */
  follows: boolean;
  /** As they were written: a pool takes only addresses, and tidies them. */
  staticIPs?: string[];
  logLevel: LogLevel;
  warnings: string[];
}

/** A duration in the config's words. */
export function durationText(ms: number): string {
  return ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`;
}

/** Outputs by absolute path become a store, the deepest folder that holds them all, and keys in it. */
export function placeOutputs(byPath: ReadonlyMap<string, Output>) {
  const files = [...byPath.keys()];
  let store = dirname(files[0] ?? sep);
  while (store !== sep && !files.every((file) => file.startsWith(join(store, sep)))) store = dirname(store);

  const taken = new Set<string>();
  const fold = (key: string): string => key.normalize().toLowerCase();
  const paths = new Map<string, string>();
  const outputs: Record<string, Output> = {};
  for (const [path, output] of byPath) {
    let key = relative(store, path).replace(/[\\\p{Cc}]|\{(?=\{)|\}(?=\})/gu, "_");
    while (isInternalKey(key) || key === "__proto__" || taken.has(fold(key))) key = `_${key}`;
    taken.add(fold(key));
    paths.set(key, path);
    outputs[key] = output;
  }
  return { store, outputs, paths };
}
