import { randomUUID } from "node:crypto";
import { mkdir, readdir, readlink, rm, rmdir, stat, utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../util/digest.ts";
import { codeOf, LostRace } from "../util/errors.ts";
import { ignoreMissing } from "../util/replace-file.ts";

const heartbeatMs = 1000;
const abandonedAfterMs = 30_000;
const claimName = /^run-(\w+)-(\d+)-/;

export interface Lock {
  /** For what is staged. Whoever breaks the lock removes it, so an installer that had only stalled cannot swap. */
  scratch: string;
  assertHeld(): Promise<void>;
  release(): Promise<void>;
}

/** Held by whoever is alone with a claim in the folder. Unlike `replaceFile`'s, it may be held for minutes. */
export async function lockFolder(folder: string, signal?: AbortSignal): Promise<Lock> {
  const place = await placeOfPids();
  const name = `run-${place}-${process.pid}-${randomUUID().slice(0, 8)}`;
  const scratch = join(folder, name);
  for (;;) {
    if (signal?.aborted) throw new Error("stopped before it could be installed");
    await mkdir(dirname(folder), { recursive: true });
    await mkdir(folder).catch((error: unknown) => {
      if (codeOf(error) !== "EEXIST") throw error;
    });
    // An installer that has just finished may remove the folder at any moment.
    if (!(await mkdir(scratch).then(() => true, ignoreMissing))) continue;
    const rivals = (await readdir(folder)).filter((other) => other !== name && claimName.test(other));
    if (rivals.length === 0) break;
    await rmdir(scratch);
    for (const rival of rivals) {
      if (await isAbandoned(folder, rival, place)) await remove(join(folder, rival));
    }
    await sleep(5 + Math.random() * 45);
  }

  const touch = (): Promise<void> => utimes(scratch, new Date(), new Date());
  const heartbeat = setInterval(() => touch().catch(() => {}), heartbeatMs).unref();
  return {
    scratch,
    assertHeld: () =>
      touch().catch((error: unknown) => {
        throw codeOf(error) === "ENOENT" ? new LostRace(`another installer took over ${folder}`) : error;
      }),
    async release() {
      clearInterval(heartbeat);
      await remove(scratch);
      // It stays while a reload is owed, or another installer waits in it.
      await rmdir(folder).catch(() => {});
    },
  };
}

function remove(claim: string): Promise<void> {
  return rm(claim, { recursive: true, force: true });
}

/** A process id means something only on its own host, and in its own container. */
async function placeOfPids(): Promise<string> {
  const namespace = await readlink("/proc/self/ns/pid").catch(() => "");
  return sha256(`${hostname()} ${namespace}`).slice(0, 8);
}

async function isAbandoned(folder: string, claim: string, ourPlace: string): Promise<boolean> {
  const [, place, pid] = claimName.exec(claim) ?? [];
  if (place === ourPlace && !isRunning(Number(pid))) return true;
  const stats = await stat(join(folder, claim)).catch(ignoreMissing);
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > abandonedAfterMs;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}
