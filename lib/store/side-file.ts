// What a folder store knows of each output. docs/internals/stored-formats.md describes the format.

import { dirname, join, relative, sep } from "node:path";
import * as z from "zod";
import { internalFolder } from "../config/store-keys.ts";
import { sha256 } from "../util/digest.ts";
import { codeOf } from "../util/errors.ts";
import { readBytes, sizeLimits } from "../util/limits.ts";
import { ignoreMissing } from "../util/replace-file.ts";
import { storedFormat } from "../util/stored-format.ts";
import { metadataFormat } from "./rules.ts";

const revision = z.object({
  sha256: z.string(),
  timestamp: z.string().optional(),
  secret: z.boolean(),
  owner: z.string().optional(),
  retired: z.string().optional(),
});
const sideFile = storedFormat(
  "format",
  metadataFormat,
  z.object({ key: z.string().catch(""), revisions: z.array(revision) }),
);

export const formatSideFile = sideFile.format;

export type Revision = z.output<typeof revision>;

export function sidePathOf(ownFolder: string, key: string): string {
  return join(ownFolder, "meta", `${sha256(key)}.json`);
}

/** A missing or damaged side file costs at most one rewrite. */
export async function revisionsAt(path: string, signal: AbortSignal): Promise<Revision[]> {
  const text = await readBytes(path, sizeLimits.state, signal).catch(ignoreMissing);
  return sideFile.parse(text?.toString() ?? "", path)?.revisions ?? [];
}

/** From whichever store the file is in. That of a file which once held a Secret is for its owner alone. */
export async function revisionsOfFile(path: string, signal: AbortSignal): Promise<Revision[]> {
  for (let store = dirname(path); ; store = dirname(store)) {
    const side = sidePathOf(join(store, internalFolder), relative(store, path).replaceAll(sep, "/"));
    const revisions = await revisionsAt(side, signal).catch((error: unknown) => {
      if (codeOf(error) === "EACCES") return [];
      throw error;
    });
    if (revisions.length > 0 || store === dirname(store)) return revisions;
  }
}
