import { existsSync, lstatSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { ConfigError, messageOf } from "../../util/errors.ts";

/** A dangling link counts. */
export function isTaken(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** The path itself, or a part of it that is no folder. */
function inTheWayOf(folder: string, path: string): string[] {
  const parts = path.split("/");
  for (const index of parts.keys()) {
    const part = parts.slice(0, index + 1).join("/");
    if (!isTaken(join(folder, part))) return [];
    if (!statSync(join(folder, part), { throwIfNoEntry: false })?.isDirectory()) return [part];
  }
  return [path];
}

export function refuseIfTaken(folder: string, paths: string[]): void {
  const taken = new Set(paths.flatMap((path) => inTheWayOf(folder, path)));
  if (taken.size === 0) return;
  throw new ConfigError(
    `in the way: ${[...taken].join(", ")}. init overwrites nothing, so it wrote nothing; move ${taken.size > 1 ? "them" : "it"}, or use an empty folder`,
  );
}

/** Makes every file and link, or none. */
export function writeAll(folder: string, files: Record<string, string>, links: Record<string, string>): void {
  const entries = Object.entries({ ...files, ...links });
  refuseIfTaken(
    folder,
    entries.map(([path]) => path),
  );
  const made: string[] = [];
  try {
    for (const [name, value] of entries) {
      const path = join(folder, name);
      const newFolder = mkdirSync(dirname(path), { recursive: true });
      if (newFolder) made.push(newFolder);
      if (name in links) symlinkSync(value, path);
      else writeFileSync(path, value, { flag: "wx" });
      made.push(path);
    }
  } catch (error) {
    for (const path of made.reverse()) rmSync(path, { recursive: true, force: true });
    throw new Error(`cannot write the project: ${messageOf(error)}`);
  }
}

const resolveModule = createRequire(import.meta.url).resolve;

export const packageRoot = (): string => dirname(resolveModule("kubecast/package.json"));

/** Where Node and npx would find `path` from `folder`. */
function findUp(folder: string, path: string): string | undefined {
  if (existsSync(join(folder, path))) return join(folder, path);
  return dirname(folder) === folder ? undefined : findUp(dirname(folder), path);
}

const plugin = "node_modules/kubecast";

/** The path from `folder` to the package, once the links are made. */
export function installedPath(folder: string): string {
  return relative(folder, findUp(folder, plugin) ?? resolve(folder, plugin));
}

/**
 * The links that `folder` lacks, by their paths. A global install is out of the plugin loader's sight,
 * and with no `serverless` in reach, npx would download the unrelated release of that name.
 */
export function missingLinks(folder: string): Record<string, string> {
  const targets = {
    [plugin]: packageRoot,
    "node_modules/.bin/kubecast": () => join(packageRoot(), "dist/cli.mjs"),
    "node_modules/.bin/serverless": () =>
      join(dirname(resolveModule("serverless/package.json")), "bin/serverless.js"),
  };
  const missing = Object.entries(targets).filter(([path]) => !findUp(folder, path));
  return Object.fromEntries(missing.map(([path, target]) => [path, target()]));
}
