import { journalFolder } from "../config/store-keys.ts";
import { treeKey } from "../dns/model/inner-names.ts";
import { type JournalEntry, journalFormat, journalKeyAt } from "../pass/journal.ts";
import type { ListableStore } from "../store/store.ts";
import { messageOf } from "../util/errors.ts";
import type { Problem } from "../util/problems.ts";

export interface Journal {
  version: 1;
  since: string;
  /** Oldest first. */
  entries: ({ version: 1 } & JournalEntry & { key: string })[];
  problems: Problem[];
}

const readsAtOnce = 16;

/** With `name`, only the changes to it and to its inner names; an entry's `undo` stays whole. */
export async function readJournal(
  store: ListableStore,
  { since, name }: { since: Date; name?: string },
  signal: AbortSignal,
): Promise<Journal> {
  const keys = await store.list(journalFolder, journalKeyAt(since), signal);
  const journal: Journal = { version: 1, since: since.toISOString(), entries: [], problems: [] };
  const tree = name && treeKey(name);
  async function read(key: string): Promise<Journal["entries"]> {
    try {
      const stored = await store.get(key, signal);
      // It may have expired since it was listed.
      if (!stored) return [];
      const entry = journalFormat.parse(stored.body, "it");
      if (!entry) throw new Error("it is damaged");
      const changes = entry.changes.filter((change) => !tree || treeKey(change.name) === tree);
      return changes.length > 0 ? [{ version: 1, ...entry, key, changes }] : [];
    } catch (error) {
      journal.problems.push({
        level: "error",
        code: "journal-unread",
        source: key,
        message: messageOf(error),
      });
      return [];
    }
  }
  for (let start = 0; start < keys.length; start += readsAtOnce) {
    journal.entries.push(...(await Promise.all(keys.slice(start, start + readsAtOnce).map(read))).flat());
  }
  return journal;
}
