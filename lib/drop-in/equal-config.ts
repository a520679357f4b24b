import { stat } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import { isAwsCredentialVariable } from "../config/credentials.ts";
import { readText } from "../config/files.ts";
import { sortedUnique } from "../util/collections.ts";
import { ConfigError, messageOf } from "../util/errors.ts";
import { canonicalIp } from "../util/ip.ts";
import { sizeLimits } from "../util/limits.ts";
import { configOf } from "./prepare.ts";
import type { Translation } from "./translation.ts";

const header =
  "# Commands run in this file's folder. kubecast keeps its own files in _kubecast/ under the store.";

/** The variables that a template names in so many words. A computed name cannot be known. */
export function variablesIn(template: string): string[] {
  const found = (text: string, pattern: RegExp): string[] =>
    [...text.matchAll(pattern)].map(([, before, after]) => before ?? after ?? "");
  const read = found(template, /\benv\s+["`]([A-Za-z_]\w*)["`]|["`]([A-Za-z_]\w*)["`]\s*\|\s*env\b/g);
  const expanded = found(template, /\bexpandenv\s+["`]([^"`]*)|["`]([^"`]*)["`]\s*\|\s*expandenv\b/g);
  return [...read, ...expanded.flatMap((text) => found(text, /\$\{?([A-Za-z_]\w*)/g))];
}

function unsaid({ document, paths, follows, staticIPs = [] }: Translation): string[] {
  return [
    ...[...paths]
      .filter(([key, path]) => join(document.store, key) !== path)
      .map(([key, path]) => `no key can name ${path}, so this config writes ${key} instead`),
    ...staticIPs
      .filter((text) => !canonicalIp(text))
      .map((text) => `the static IP ${text} is no address, so it is left out; put it in the template`),
    ...(follows ? [] : ["a poll period of 0 has no key; run kubecast sync, not kubecast watch"]),
  ];
}

/** The `kubecast.yaml` that does the same, with a warning for each thing that it cannot say. */
export async function equalConfig(translation: Translation): Promise<{ text: string; warnings: string[] }> {
  const { outputs } = configOf(translation);
  const templates = await Promise.all(
    Object.values(outputs).map(({ template }) => readText(template, sizeLimits.template)),
  ).catch((cause: unknown) => {
    throw new ConfigError(messageOf(cause), { cause });
  });
  const env = sortedUnique(templates.flatMap(variablesIn)).filter((name) => !isAwsCredentialVariable(name));
  const document = { version: 1, ...(env.length > 0 && { env }), ...translation.document };
  // In kubecast.yaml a mode is enforced, so it must not be wider than the live file's.
  for (const [key, output] of Object.entries(document.outputs)) {
    const live = await stat(translation.paths.get(key) ?? key).catch(() => undefined);
    if (live && output.mode) output.mode = (live.mode & 0o777).toString(8).padStart(4, "0");
  }
  const text = `${header}\n${stringify(document, { lineWidth: 0 })}`;
  return { text, warnings: [...translation.warnings, ...unsaid(translation)] };
}
