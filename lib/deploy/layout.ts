import { basename, dirname, posix, relative, sep } from "node:path";
import { isS3Url } from "../aws/s3-url.ts";
import { configFiles } from "../config/locations.ts";
import type { Config } from "../config/schema/config.ts";
import { Numeral } from "../util/numeral.ts";

export const packagedConfig = "kubecast.yaml";
const elsewhere = "_elsewhere";

/** Where each local file of the config goes in the artifact. One beside the config keeps its relative path. */
export function placeFiles(config: Config): Map<string, string> {
  const base = isS3Url(config.location) ? process.cwd() : dirname(config.location);
  const files = configFiles(config).filter((file) => !isS3Url(file));
  return new Map(
    files.map((file, index) => {
      const path = relative(base, file).split(sep);
      const taken = ["..", "dist", elsewhere, packagedConfig].includes(path[0] ?? "");
      return [file, (taken ? [elsewhere, index, basename(file)] : path).join("/")];
    }),
  );
}

/**
 * The config as written, with each file named by its place in the artifact. Walking it beside the
 * loaded config finds the keys that hold files, so this needs no list of them.
 */
export function repoint(written: unknown, config: Config, places: Map<string, string>): unknown {
  function walk(value: unknown, loaded: unknown): unknown {
    if (typeof value === "string") {
      const place = places.get(loaded as string);
      return place === undefined || place === posix.normalize(value) ? value : place;
    }
    if (!value || typeof value !== "object" || value instanceof Numeral || !loaded) return value;
    const twin = loaded as Record<string, unknown>;
    if (Array.isArray(value)) return value.map((item, index) => walk(item, twin[index]));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, walk(item, twin[key])]));
  }
  return walk(written, { ...config, vars: undefined });
}
