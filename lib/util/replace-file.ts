import { type FileHandle, open, readlink, realpath, rename, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { sha256 } from "./digest.ts";
import { codeOf, LostRace } from "./errors.ts";
import { fileClaim, takeLock } from "./lock.ts";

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

/** Replaces a file atomically and durably. */
export async function replaceFile(
  location: string,
  replacement: Replacement,
  signal: AbortSignal,
): Promise<void> {
  // A link stays a link.
  const path = await followLinks(location);
  const { body, secret, whileLocked } = replacement;
  const lock = await takeLock(lockFolderOf(path), fileClaim(secret ? ownerOnly : 0o666), signal);
  const lostLock = (error: unknown): never => {
    throw codeOf(error) === "ENOENT" ? new LostRace(`another writer took over ${path}`) : error;
  };
  let file: FileHandle | undefined;
  try {
    // Opening must not create it: a claim that was removed has to stay gone.
    file = await open(lock.scratch, "r+").catch(lostLock);
    await whileLocked?.();
    const old = await stat(path).catch(ignoreMissing);
    if (old) {
      await keepOwner(file, old);
      await file.chmod(secret ? privateMode(old.mode) : old.mode & 0o777);
    }
    await file.writeFile(body);
    await file.sync();
    await rename(lock.scratch, path).catch(lostLock);
    await syncFolder(dirname(path));
  } finally {
    await file?.close();
    await lock.release();
  }
}

/** Only root may give a file away, but any member may keep its group. */
export async function keepOwner(file: FileHandle, { uid, gid }: { uid: number; gid: number }): Promise<void> {
  await file.chown(process.getuid?.() === 0 ? uid : -1, gid).catch(() => {});
}

export async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
