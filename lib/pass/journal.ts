// One document for what one attempt wrote to one zone. docs/internals/stored-formats.md describes the stored form.

import { randomBytes } from "node:crypto";
import * as z from "zod";
import { journalFolder } from "../config/store-keys.ts";
import type { ZoneResult } from "../dns/apply/result.ts";
import { changesSet } from "../dns/model/report.ts";
import type { Change } from "../dns/plan/writes.ts";
import { jsonWrite, putUnlessThere } from "../store/store.ts";
import { messageOf } from "../util/errors.ts";
import type { Problem } from "../util/problems.ts";
import { storedFormat } from "../util/stored-format.ts";
import type { Runtime } from "./runtime.ts";

const view = z.object({
  ttl: z.number().optional(),
  values: z.array(z.string()),
  routing: z.string().optional(),
});
const change = z.object({
  action: z.enum(["create", "update", "delete", "release"]),
  name: z.string(),
  type: z.string(),
  setIdentifier: z.string().optional(),
  before: view.optional(),
  after: view.optional(),
  sources: z.array(z.string()),
  reason: z.string().optional(),
});
const entry = z.object({
  at: z.string(),
  by: z.enum(["sync", "adopt", "release"]),
  owner: z.string().optional(),
  zone: z.object({ name: z.string(), id: z.string().optional(), private: z.boolean() }),
  changes: z.array(change),
  /** The Route 53 change batch that puts back the sets and their markers, exactly as they were listed. */
  undo: z.object({ Changes: z.array(z.custom<Change>()) }),
});

export type JournalEntry = z.output<typeof entry>;

export const journalFormat = storedFormat("version", 1, entry);

/** Keys sort by time. A colon is no part of a file name everywhere. */
export const journalKeyAt = (time: Date): string =>
  `${journalFolder}/${time.toISOString().replaceAll(":", "")}`;

const inverse = ({ Action, ResourceRecordSet }: Change): Change => ({
  Action: Action === "CREATE" ? "DELETE" : "CREATE",
  ResourceRecordSet,
});

/** Never rejects: the records are written, whatever becomes of their entry. */
export async function journalChanges(
  { store, config, now }: Runtime,
  by: JournalEntry["by"],
  { report, applied, written = [] }: ZoneResult,
  signal: AbortSignal,
): Promise<Problem[]> {
  // The others only note in a marker since when a name is gone.
  const changes = applied.filter(changesSet) as JournalEntry["changes"];
  if (changes.length === 0) return [];
  const time = now();
  const key = `${journalKeyAt(time)}-${randomBytes(6).toString("hex")}.json`;
  try {
    const undo = { Changes: written.map(inverse).reverse() };
    const body = journalFormat.format({
      at: time.toISOString(),
      by,
      owner: config.owner,
      zone: report,
      changes,
      undo,
    });
    await putUnlessThere(store, key, jsonWrite(body, time, undefined), signal);
    return [];
  } catch (error) {
    const message = `its changes were applied, but are not in the journal: ${messageOf(error)}`;
    return [{ level: "warning", code: "journal-unwritten", source: `zone ${report.name}`, message }];
  }
}
