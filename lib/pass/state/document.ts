// The stored form of what a cluster last gave. docs/clusters.md describes it.
import { parseJson } from "../../cluster/client/http.ts";
import { sha256 } from "../../util/digest.ts";

/** Rises with any change to the meaning of a content, the fields of claims and doubts included. */
const stateFormat = 1;

export interface StateDocument {
  unreadSince?: string;
  /** Absent until the cluster has been read once. `settings` is a digest of what `json` was derived under. */
  content?: { settings: string; json: string };
}

export function formatDocument(about: string, { unreadSince, content }: StateDocument): string {
  const { settings, json } = content ?? {};
  const head = JSON.stringify({
    format: stateFormat,
    about,
    unreadSince,
    settings,
    sha256: json && sha256(json),
  });
  return json ? `${head.slice(0, -1)},"content":${json}}\n` : `${head}\n`;
}

/** What is damaged counts as absent. */
export function parseDocument(body: string): StateDocument | { laterFormat: number } {
  const stored = parseJson<Record<string, unknown>>(body.replace(/^\uFEFF/, "")) ?? {};
  const { format, unreadSince, settings } = stored;
  if (typeof format === "number" && format > stateFormat) return { laterFormat: format };
  if (format !== stateFormat) return {};
  const json = JSON.stringify(stored.content ?? null);
  const isTime = typeof unreadSince === "string" && !Number.isNaN(Date.parse(unreadSince));
  return {
    unreadSince: isTime ? new Date(unreadSince).toISOString() : undefined,
    content: typeof settings === "string" && stored.sha256 === sha256(json) ? { settings, json } : undefined,
  };
}
