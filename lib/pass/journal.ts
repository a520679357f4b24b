// One document for what one attempt wrote to one zone. docs/going-back.md describes the stored form.

import { randomBytes } from "node:crypto";
import { journalFolder } from "../config/store-keys.ts";
import type { ZoneResult } from "../dns/apply/sync-zone.ts";
import type { RecordChange } from "../dns/model/report.ts";
import type { Change } from "../dns/plan/writes.ts";
import { putUnlessThere } from "../store/put-unless-there.ts";
import { messageOf } from "../util/errors.ts";
import type { Problem } from "../util/problems.ts";
import type { Runtime } from "./runtime.ts";

export interface JournalEntry {
  version: 1;
  at: string;
  by: "sync" | "adopt" | "release";
  owner?: string;
  zone: { name: string; id?: string; private: boolean };
  changes: RecordChange[];
  /** The Route 53 change batch that puts back the sets and their markers, exactly as they were listed. */
  undo: { Changes: Change[] };
}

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
  const changes = applied.filter(({ action }) => action !== "skip" && action !== "held");
  if (changes.length === 0) return [];
  const time = now();
  const entry: JournalEntry = {
    version: 1,
    at: time.toISOString(),
    by,
    owner: config.owner,
    zone: { name: report.name, id: report.id, private: report.private },
    changes,
    undo: { Changes: written.map(inverse).reverse() },
  };
  const key = `${journalKeyAt(time)}-${randomBytes(6).toString("hex")}.json`;
  const write = { body: `${JSON.stringify(entry)}\n`, contentType: "application/json", timestamp: entry.at };
  try {
    await putUnlessThere(store, key, { ...write, secret: false, expected: undefined }, signal);
    return [];
  } catch (error) {
    const message = `its changes were applied, but are not in the journal: ${messageOf(error)}`;
    return [{ level: "warning", code: "journal-unwritten", source: `zone ${report.name}`, message }];
  }
}
