import { readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { Lock } from "../util/lock.ts";
import { ignoreMissing, privateMode, syncFolder } from "../util/replace-file.ts";
import { storedFormat } from "../util/stored-format.ts";
import { type Destination, fingerprintOf, type LiveFile, writeWhole } from "./live-file.ts";

export interface Swap {
  /** The same for all the files that were swapped for one reload, and how many they are. */
  batch: string;
  files: number;
  fingerprint: string;
  hadPrevious: boolean;
}

/** That there is one means that the reload is pending. It names no command: those come only from the caller. */
interface Journal {
  swap?: Swap;
}

const storedSwap = z.object({
  batch: z.string(),
  files: z.number(),
  fingerprint: z.string(),
  hadPrevious: z.boolean(),
});
const stored = storedFormat("format", 1, z.object({ swap: storedSwap.optional() }));

export interface Locked extends Destination {
  lock: Lock;
}

const journalPath = ({ workFolder }: Destination): string => join(workFolder, "journal.json");
const previousPath = ({ workFolder }: Destination): string => join(workFolder, "previous");

export async function readJournal(destination: Destination): Promise<Journal | undefined> {
  const path = journalPath(destination);
  const text = await readFile(path, "utf8").catch(ignoreMissing);
  if (text === undefined) return undefined;
  // A damaged one still says that a reload is pending.
  return { swap: stored.parse(text, path)?.swap };
}

async function writeJournal(locked: Locked, swap?: Swap): Promise<void> {
  const staged = join(locked.lock.scratch, "journal");
  // The fingerprint may be that of a Secret.
  await writeWhole(staged, stored.format({ swap }), undefined, { mode: privateMode() });
  await rename(staged, journalPath(locked));
  await syncFolder(locked.workFolder);
}

/** Makes a swap that is about to happen undoable, and its reload pending. */
export async function recordSwap(locked: Locked, live: LiveFile | undefined, swap: Swap): Promise<void> {
  if (live) {
    const staged = join(locked.lock.scratch, "previous");
    await writeWhole(staged, live.body, live);
    await rename(staged, previousPath(locked));
  }
  await writeJournal(locked, swap);
  await syncFolder(dirname(locked.workFolder));
}

export async function isSwapped({ target }: Destination, swap: Swap): Promise<boolean> {
  return (await fingerprintOf(target)) === swap.fingerprint;
}

/** Puts back what was live before, and leaves the reload pending. A file that someone has edited since stays. */
export async function undoSwaps(swaps: [Locked, Swap][]): Promise<void> {
  for (const [locked, swap] of swaps) {
    await locked.lock.assertHeld();
    if (!(await isSwapped(locked, swap))) continue;
    if (swap.hadPrevious) await rename(previousPath(locked), locked.target).catch(ignoreMissing);
    else await rm(locked.target);
    await syncFolder(dirname(locked.target));
  }
  for (const [locked] of swaps) await forgetSwap(locked);
}

/** Leaves the reload pending. */
export async function forgetSwap(locked: Locked): Promise<void> {
  await writeJournal(locked);
  await rm(previousPath(locked), { force: true });
}

export async function clearJournal(locked: Locked): Promise<void> {
  await locked.lock.assertHeld();
  await rm(journalPath(locked), { force: true });
  await rm(previousPath(locked), { force: true });
}
