import { randomUUID } from "node:crypto";
import { rename, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { compareText, groupBy } from "../util/collections.ts";
import { messageOf } from "../util/errors.ts";
import { folderClaim, takeLock } from "../util/lock.ts";
import { ignoreMissing, syncFolder } from "../util/replace-file.ts";
import { checkInPlace, checkStaged } from "./checks.ts";
import { type CommandOptions, runCommand } from "./command.ts";
import {
  clearJournal,
  forgetSwap,
  isSwapped,
  type Locked,
  readJournal,
  recordSwap,
  type Swap,
  undoSwaps,
} from "./journal.ts";
import {
  accessOf,
  type Destination,
  differs,
  fingerprintOf,
  type LiveFile,
  readLive,
  writeWhole,
} from "./live-file.ts";
import type { InstallFile, InstallOptions, InstallResult } from "./types.ts";

type Note = (file: InstallFile, outcome: Partial<InstallResult>) => void;

interface Change extends Locked {
  body: Uint8Array | string;
  staged: string;
  live: LiveFile | undefined;
}

interface GroupOptions extends InstallOptions {
  /** Leaves the reloads pending, for a later call. */
  deferReload?: boolean;
  /** Writes nothing, and runs the reloads that are pending. */
  reloadOnly?: boolean;
}

/** Throws where none of the files could be installed. */
export async function installGroup(group: Destination[], options: GroupOptions, note: Note): Promise<void> {
  if (!(await Promise.all(group.map(needsWork))).includes(true)) return;
  const commands = { ...options, secret: group.some(({ file }) => file.secret || file.discreet) };
  const locked: Locked[] = [];
  try {
    // One order for all installers, so that none waits for another that waits for it.
    for (const destination of group.toSorted((a, b) => compareText(a.target, b.target))) {
      locked.push(await withLock(destination, options.signal));
    }
    const unfinished = await recover(locked);
    const rejection = await confirm(unfinished, locked, commands);
    const failure = await reloadPending(rejection ? [] : unfinished, commands, note);
    if (failure) throw new Error(failure);
    const changes = options.reloadOnly ? [] : await changesAmong(locked);
    try {
      await putInPlace(changes, locked, commands);
      for (const { file, live } of changes) note(file, { action: live ? "update" : "create" });
    } catch (cause) {
      for (const { file } of changes) note(file, { action: "failed", reason: messageOf(cause), cause });
      await confirm(await recover(locked), locked, commands);
    }
    if (!options.deferReload) await reloadPending(locked, commands, note);
  } finally {
    await Promise.all(locked.map(({ lock }) => lock.release()));
  }
}

async function withLock(destination: Destination, signal?: AbortSignal): Promise<Locked> {
  try {
    return { ...destination, lock: await takeLock(destination.workFolder, await folderClaim(), signal) };
  } catch (error) {
    throw error === signal?.reason ? new Error("stopped before it could be installed") : error;
  }
}

async function putInPlace(changes: Change[], group: Locked[], commands: CommandOptions): Promise<void> {
  const checked = [...changes, ...(await unchangedToCheck(changes, group))];
  for (const change of checked) await stage(change);
  await checkStaged(checked, commands);
  for (const { file } of changes) await file.whileLocked?.();
  const pendingBefore = await Promise.all(changes.map(readJournal));
  await swapIn(changes, hasChecks(group));
  const rejection = await confirm(changes, group, commands);
  if (rejection === undefined) return;
  // The service never saw them, so it needs no reload on their account.
  for (const [at, change] of changes.entries()) if (!pendingBefore[at]) await clearJournal(change);
  throw new Error(`the change is undone, as ${rejection}`);
}

const hasChecks = (group: Locked[]): boolean => group.some(({ file }) => file.check !== undefined);

/** Checks the files that were just swapped in, and puts the old ones back if that fails. Gives why it did. */
async function confirm(
  swapped: Locked[],
  group: Locked[],
  commands: CommandOptions,
): Promise<string | undefined> {
  if (swapped.length === 0 || !hasChecks(group)) return undefined;
  const failure = await checkInPlace([...swapped, ...(await unchangedToCheck(swapped, group))], commands);
  if (failure !== undefined) await undoSwaps(await swapsOf(swapped));
  for (const locked of swapped) {
    if (locked.file.reload === undefined) await clearJournal(locked);
    else if (locked.file.rollback === false) await forgetSwap(locked);
  }
  return failure;
}

async function swapsOf(files: Locked[]): Promise<[Locked, Swap][]> {
  const journals = await Promise.all(files.map(readJournal));
  return files.flatMap((locked, at): [Locked, Swap][] =>
    journals[at]?.swap ? [[locked, journals[at].swap]] : [],
  );
}

/** Takes no lock and writes nothing, as most calls find everything in order. */
async function needsWork(destination: Destination): Promise<boolean> {
  if (destination.file.body !== undefined && differs(destination, await readLive(destination.target)))
    return true;
  // Second, so that a file which another installer has swapped in but not yet reloaded is never taken as done.
  return (await stat(destination.workFolder).catch(ignoreMissing)) !== undefined;
}

/** Undoes a batch that is half swapped or half restored. Gives the files that lack only their check and reload. */
async function recover(group: Locked[]): Promise<Locked[]> {
  const swaps = await swapsOf(group);
  const swapped: Locked[] = [];
  for (const batch of groupBy(swaps, ([, swap]) => swap.batch).values()) {
    const states = await Promise.all(batch.map(([locked, swap]) => isSwapped(locked, swap)));
    if (batch.some(([, swap]) => swap.files !== batch.length)) {
      // Journals were being written or removed, and at both times the files are all old or all new.
      for (const [locked] of batch) await forgetSwap(locked);
    } else if (states.includes(false)) await undoSwaps(batch);
    else swapped.push(...batch.map(([locked]) => locked));
  }
  for (const locked of group) {
    const awaitsCheck = swapped.includes(locked) && hasChecks(group);
    const isDone = locked.file.reload === undefined ? !awaitsCheck : !(await readJournal(locked));
    if (isDone) await clearJournal(locked);
  }
  return swapped;
}

async function changesAmong(group: Locked[]): Promise<Change[]> {
  const changes: Change[] = [];
  for (const locked of group) {
    const { body } = locked.file;
    if (body === undefined) continue;
    const live = await readLive(locked.target);
    if (differs(locked, live)) changes.push({ ...locked, body, live, staged: stagedPath(locked) });
  }
  return changes;
}

/** A file with no check may be included by an unchanged one that has, so those are staged as they are. */
async function unchangedToCheck(changes: Locked[], group: Locked[]): Promise<Change[]> {
  if (changes.every(({ file }) => file.check !== undefined)) return [];
  const changed = new Set(changes.map(({ file }) => file));
  const unchanged: Change[] = [];
  for (const locked of group) {
    if (locked.file.check === undefined || changed.has(locked.file)) continue;
    const live = await readLive(locked.target);
    if (live) unchanged.push({ ...locked, body: live.body, live, staged: stagedPath(locked) });
  }
  return unchanged;
}

function stagedPath({ lock }: Locked): string {
  return join(lock.scratch, "next");
}

async function stage(change: Change): Promise<void> {
  const { file, staged, body, live } = change;
  await writeWhole(staged, body, live, accessOf(change, live)).catch((cause: unknown) => {
    throw new Error(`cannot write ${file.path}: ${messageOf(cause)}`, { cause });
  });
}

function byReload<Item extends Locked>(items: Item[]): Item[][] {
  const reloaded = items.filter(({ file }) => file.reload !== undefined);
  return [...groupBy(reloaded, ({ file }) => JSON.stringify(file.reload)).values()];
}

/** A swap can be undone for as long as a check or a reload may yet reject it. */
async function swapIn(changes: Change[], isChecked: boolean): Promise<void> {
  const undoable = ({ file }: Change) => isChecked || (file.reload !== undefined && file.rollback !== false);
  for (const change of byReload(changes.filter((each) => !undoable(each))).flat()) await forgetSwap(change);
  const batches = groupBy(changes.filter(undoable), ({ file }) =>
    JSON.stringify([file.reload, file.rollback === false]),
  );
  for (const sharing of batches.values()) {
    const batch = { batch: randomUUID(), files: sharing.length };
    for (const change of sharing) {
      const fingerprint = (await fingerprintOf(change.staged)) ?? "";
      await recordSwap(change, change.live, {
        ...batch,
        fingerprint,
        hadPrevious: change.live !== undefined,
      });
    }
  }
  for (const { lock } of changes) await lock.assertHeld();
  for (const { staged, target } of changes) await rename(staged, target);
  for (const folder of new Set(changes.map(({ target }) => dirname(target)))) await syncFolder(folder);
}

/** Runs each distinct reload that a journal asks for, and gives the reason if one failed. */
async function reloadPending(
  group: Locked[],
  commands: CommandOptions,
  note: Note,
): Promise<string | undefined> {
  let reason: string | undefined;
  for (const sharing of byReload(group)) {
    const journals = await Promise.all(sharing.map(readJournal));
    const pending = sharing.filter((_, index) => journals[index]);
    const reload = pending[0]?.file.reload;
    if (reload === undefined) continue;
    const files = pending.map(({ file }) => file);
    async function reloadAll(): Promise<string | undefined> {
      const failure = await runCommand({ kind: "reload", command: reload ?? "", files }, commands);
      if (failure === undefined) for (const locked of pending) await clearJournal(locked);
      return failure;
    }
    const failure = await reloadAll();
    if (failure === undefined) {
      for (const file of files) note(file, { reloaded: true });
      continue;
    }
    const swaps = await swapsOf(sharing);
    await undoSwaps(swaps);
    // A reload that fails may still have loaded the new files.
    if (swaps.length > 0) await reloadAll();
    const outcome =
      swaps.length > 0 ? "the change is undone and will be tried again" : "it will be tried again";
    reason = `${outcome}, as ${failure}`;
    for (const file of files) note(file, { action: "failed", reason });
  }
  return reason;
}
