// A lock is a folder, held by whoever is alone with a claim in it. The claim is also where its holder stages what it
// writes. Breaking an abandoned lock removes the claim, so a holder that had only stalled has nothing to commit.
// Older releases may run beside this one: the names and kinds of claims, and their ages, must stay as they are.
import { randomUUID } from "node:crypto";
import { mkdir, readdir, readlink, rm, rmdir, stat, utimes, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "./digest.ts";
import { codeOf, LostRace } from "./errors.ts";
import { withJitter } from "./retry.ts";

const pollMs = 40;

export interface Claim {
  name: string;
  create(path: string): Promise<unknown>;
  abandonedAfterMs: number;
  heartbeatMs?: number;
  /** Where the folder holds more than claims. */
  pattern?: RegExp;
  /** Spares the wait for a rival that is known to have ended. */
  hasEnded?(rival: string): boolean;
}

/** An empty file, for one write. */
export function fileClaim(mode: number): Claim {
  return {
    name: randomUUID(),
    create: (path) => writeFile(path, "", { flag: "wx", mode }),
    abandonedAfterMs: 5000,
  };
}

/** An empty folder, which may be held for minutes. */
export async function folderClaim(): Promise<Claim> {
  // A process id means something only on its own host, and in its own container.
  const namespace = await readlink("/proc/self/ns/pid").catch(() => "");
  const host = sha256(`${hostname()} ${namespace}`).slice(0, 8);
  const pattern = /^run-(\w+)-(\d+)-/;
  return {
    name: `run-${host}-${process.pid}-${randomUUID().slice(0, 8)}`,
    create: (path) => mkdir(path),
    abandonedAfterMs: 30_000,
    heartbeatMs: 1000,
    pattern,
    hasEnded(rival) {
      const [, itsHost, pid] = pattern.exec(rival) ?? [];
      return itsHost === host && !isRunning(Number(pid));
    },
  };
}

export interface Lock {
  /** The claim's path. */
  scratch: string;
  assertHeld(): Promise<void>;
  release(): Promise<void>;
}

export async function takeLock(folder: string, claim: Claim, signal?: AbortSignal): Promise<Lock> {
  const scratch = join(folder, claim.name);
  const touch = (): Promise<void> => utimes(scratch, new Date(), new Date());
  let heartbeat: NodeJS.Timeout | undefined;
  async function release(): Promise<void> {
    clearInterval(heartbeat);
    await remove(scratch);
    // It stays while it holds anything else, such as the claim of one who waits.
    await rmdir(folder).catch(() => {});
  }

  try {
    signal?.throwIfAborted();
    while (!(await tryClaim(folder, claim))) {
      await sleep(withJitter(pollMs));
      signal?.throwIfAborted();
    }
  } catch (error) {
    await release().catch(() => {});
    throw error;
  }
  if (claim.heartbeatMs) heartbeat = setInterval(() => touch().catch(() => {}), claim.heartbeatMs).unref();
  return {
    scratch,
    assertHeld: () =>
      touch().catch((error: unknown) => {
        throw codeOf(error) === "ENOENT" ? new LostRace(`another installer took over ${folder}`) : error;
      }),
    release,
  };
}

async function tryClaim(folder: string, claim: Claim): Promise<boolean> {
  await mkdir(dirname(folder), { recursive: true });
  await mkdir(folder).catch((error: unknown) => {
    if (codeOf(error) !== "EEXIST") throw error;
  });
  try {
    await claim.create(join(folder, claim.name));
    const rivals = (await readdir(folder)).filter(
      (name) => name !== claim.name && (claim.pattern?.test(name) ?? true),
    );
    if (rivals.length === 0) return true;
    await remove(join(folder, claim.name));
    await Promise.all(rivals.map((rival) => removeIfAbandoned(folder, rival, claim)));
  } catch (error) {
    // A rival may remove its claim, and then the folder, at any moment.
    if (codeOf(error) !== "ENOENT") throw error;
  }
  return false;
}

async function removeIfAbandoned(folder: string, rival: string, claim: Claim): Promise<void> {
  const path = join(folder, rival);
  const { mtimeMs } = await stat(path);
  if (claim.hasEnded?.(rival) || Math.abs(Date.now() - mtimeMs) > claim.abandonedAfterMs) await remove(path);
}

const remove = (claim: string): Promise<void> => rm(claim, { recursive: true, force: true });

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}
