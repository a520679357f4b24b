import { randomUUID } from "node:crypto";
import {
  type FileHandle,
  mkdir,
  open,
  readdir,
  readlink,
  realpath,
  rename,
  rm,
  rmdir,
  stat,
} from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "./digest.ts";
import { codeOf, LostRace } from "./errors.ts";

const abandonedAfterMs = 5000;
const ownerOnly = 0o600;

export interface Replacement {
  body: string | Buffer;
  /** Only the owner may read the file. Otherwise it keeps its mode. */
  secret: boolean;
  /** Runs while no other writer can replace the file; throwing leaves the file as it was. */
  whileLocked?: () => Promise<void>;
}

/** For `.catch`: undefined for a file that does not exist. */
export function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT") throw error;
  return undefined;
}

/** `realpath`, for a path whose end need not exist yet. */
export async function followLinks(path: string): Promise<string> {
  const real = await realpath(path).catch(ignoreMissing);
  if (real) return real;
  const folder = await followLinks(dirname(path));
  // This fails for what is missing, and for what another installer has just created.
  const link = await readlink(path).catch(() => undefined);
  return link ? followLinks(resolve(folder, link)) : join(folder, basename(path));
}

/** For a Secret's file, which had this mode. */
export function privateMode(mode = ownerOnly): number {
  return mode & ownerOnly;
}

export function lockFolderOf(path: string): string {
  return join(dirname(path), `.kubecast-${sha256(basename(path)).slice(0, 16)}`);
}

/**
 * Replaces a file atomically and durably. The lock is the staged file itself, held by whoever is alone in the
 * lock folder. Breaking an abandoned lock deletes that file, so a writer that had only stalled cannot commit.
 */
export async function replaceFile(
  location: string,
  replacement: Replacement,
  signal: AbortSignal,
): Promise<void> {
  // A link stays a link.
  const path = await followLinks(location);
  const staged = join(lockFolderOf(path), randomUUID());
  let file: FileHandle | undefined;
  try {
    file = await lock(staged, replacement.secret ? ownerOnly : 0o666, signal);
    await replacement.whileLocked?.();
    await keepAccess(file, path, replacement.secret);
    await file.writeFile(replacement.body);
    await file.sync();
    await rename(staged, path).catch((error: unknown) => {
      throw codeOf(error) === "ENOENT" ? new LostRace(`another writer took over ${path}`) : error;
    });
    await syncFolder(dirname(path));
  } finally {
    await file?.close();
    await rm(staged, { force: true });
    // It stays while another writer waits in it.
    await rmdir(dirname(staged)).catch(() => {});
  }
}

async function lock(staged: string, mode: number, signal: AbortSignal): Promise<FileHandle> {
  const folder = dirname(staged);
  for (;;) {
    signal.throwIfAborted();
    await mkdir(dirname(folder), { recursive: true });
    await mkdir(folder).catch((error: unknown) => {
      if (codeOf(error) !== "EEXIST") throw error;
    });
    // A writer that has just finished may remove the folder at any moment.
    const file = await open(staged, "wx", mode).catch(ignoreMissing);
    if (!file) continue;
    const rivals = (await readdir(folder)).filter((name) => name !== basename(staged));
    if (rivals.length === 0) return file;
    await file.close();
    await rm(staged, { force: true });
    await Promise.all(rivals.map((name) => removeIfAbandoned(join(folder, name))));
    await sleep(5 + Math.random() * 45);
  }
}

async function removeIfAbandoned(staged: string): Promise<void> {
  const stats = await stat(staged).catch(ignoreMissing);
  if (stats && Math.abs(Date.now() - stats.mtimeMs) > abandonedAfterMs) await rm(staged, { force: true });
}

async function keepAccess(file: FileHandle, path: string, secret: boolean): Promise<void> {
  const old = await stat(path).catch(ignoreMissing);
  if (!old) return;
  // Only root may give a file away, but any member may keep its group.
  await file.chown(process.getuid?.() === 0 ? old.uid : -1, old.gid).catch(() => {});
  await file.chmod(secret ? privateMode(old.mode) : old.mode & 0o777);
}

export async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
