// The stored form of what a cluster last gave.

import * as z from "zod";
import { sha256 } from "../../util/digest.ts";
import { storedFormat } from "../../util/stored-format.ts";

export interface StateDocument {
  unreadSince?: string;
  /** Absent until the cluster has been read once. `settings` is a digest of what `json` was derived under. */
  content?: { settings: string; json: string };
}

const text = z.string().optional().catch(undefined);
/** Its version rises with any change to the meaning of a content, a pool's or the sources'. */
const stored = storedFormat(
  "format",
  1,
  z.object({ about: text, unreadSince: text, settings: text, sha256: text, content: z.unknown().optional() }),
);

export function formatDocument(about: string, { unreadSince, content }: StateDocument): string {
  const { settings, json } = content ?? {};
  const head = stored.format({ about, unreadSince, settings, sha256: json && sha256(json) });
  // The content is large, and is JSON already.
  return json ? `${head.slice(0, -2)},"content":${json}}\n` : head;
}

/** What is damaged counts as absent. Throws `NewerFormat`. */
export function parseDocument(body: string, key: string): StateDocument {
  const { unreadSince = "", settings, sha256: digest, content } = stored.parse(body, key) ?? {};
  const json = JSON.stringify(content ?? null);
  return {
    unreadSince: Number.isNaN(Date.parse(unreadSince)) ? undefined : new Date(unreadSince).toISOString(),
    content: settings !== undefined && digest === sha256(json) ? { settings, json } : undefined,
  };
}
