import { pathToFileURL } from "node:url";
import { readText } from "../config/files.ts";
import { sha256 } from "../util/digest.ts";
import { messageOf } from "../util/errors.ts";
import { sizeLimits } from "../util/limits.ts";
import type { Source, UserHelpers } from "./engine.ts";

export async function readHelpers(location: string): Promise<Source> {
  // Otherwise whoever may write to a bucket could run code with the function's role.
  if (/^[a-z][a-z\d]+:\/\//i.test(location)) {
    throw new Error(`${location}: a helpers module is code, so it must be a file on disk, not a URL`);
  }
  return { location, text: await readText(location, sizeLimits.helpers) };
}

export async function importHelpers({ location, text }: Source): Promise<UserHelpers> {
  // Node caches a module by its URL, so an edited file needs a new one.
  const url = `${pathToFileURL(location)}?${sha256(text)}`;
  const exported: Record<string, unknown> = await import(url).catch((error: unknown) => {
    throw new Error(`${location}: cannot load the helpers module: ${messageOf(error)}`);
  });
  const helpers = new Map<string, (...args: unknown[]) => unknown>();
  for (const [name, helper] of Object.entries(exported)) {
    if (name === "default" || typeof helper !== "function") continue;
    helpers.set(name, (...args) => {
      const result: unknown = helper(...args);
      if (!(result instanceof Promise)) return result;
      // Left unhandled, its rejection would end the process.
      result.catch(() => {});
      throw new Error("it returned a promise, but helpers must be synchronous");
    });
  }
  if (helpers.size === 0) {
    throw new Error(`${location}: exports no named function; write "export function name(…) {…}"`);
  }
  return helpers;
}
