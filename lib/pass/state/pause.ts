// The flag that stops every pass on a store from writing. docs/going-back.md describes the stored form.

import * as z from "zod";
import { internalFolder } from "../../config/store-keys.ts";
import { putUnlessThere } from "../../store/put-unless-there.ts";
import type { Store } from "../../store/store.ts";
import { sha256 } from "../../util/digest.ts";
import { messageOf } from "../../util/errors.ts";
import type { Problem } from "../../util/problems.ts";
import type { Report } from "../report.ts";

export type Pause = NonNullable<Report["paused"]>;

export const pauseKey = `${internalFolder}/pause.json`;

const flag = z.object({
  version: z.literal(1),
  paused: z.object({ since: z.string(), reason: z.string().optional() }).nullable(),
});

const format = (paused: Pause | undefined): string =>
  `${JSON.stringify({ version: 1, paused: paused ?? null })}\n`;

const runningDigest = sha256(format(undefined));

/** So that only the first pass of a pause downloads the flag. */
const lastRead = new WeakMap<Store, { version: string; paused: Pause | undefined }>();

/** Throws unless the flag is certainly absent, or understood. */
async function readPause(store: Store, signal: AbortSignal): Promise<Pause | undefined> {
  const stored = await store.head(pauseKey, signal);
  if (!stored || stored.sha256 === runningDigest) return undefined;
  const last = lastRead.get(store);
  if (last?.version === stored.version) return last.paused;
  const found = await store.get(pauseKey, signal);
  if (!found) return undefined;
  const paused = parse(found.body);
  lastRead.set(store, { version: found.version, paused });
  return paused;
}

function parse(body: string): Pause | undefined {
  try {
    return flag.parse(JSON.parse(body.trim())).paused ?? undefined;
  } catch {
    throw new Error(
      `${pauseKey} is damaged or from a newer kubecast; kubecast pause or kubecast resume replaces it`,
    );
  }
}

/** Resolves to the pause that was in force. Pausing again keeps its time, and its reason unless one is given. */
export async function setPause(
  store: Store,
  wanted: Pause | undefined,
  signal: AbortSignal,
): Promise<Pause | undefined> {
  const stored = await store.get(pauseKey, signal);
  if (!stored && !wanted) return undefined;
  // A flag that cannot be understood is replaced.
  const before = await readPause(store, signal).catch(() => undefined);
  const body = format(wanted && before ? { ...before, reason: wanted.reason ?? before.reason } : wanted);
  if (body === stored?.body) return before;
  const write = { body, contentType: "application/json", timestamp: new Date().toISOString(), secret: false };
  await putUnlessThere(store, pauseKey, { ...write, expected: stored?.version }, signal);
  return before;
}

/** Why a pass may not write. */
export interface Stop {
  /** Absent where the flag could not be read. */
  paused?: Pause;
  problem: Problem;
}

export async function findStop(
  store: Store,
  dryRun: boolean,
  signal: AbortSignal,
): Promise<Stop | undefined> {
  try {
    const paused = await readPause(store, signal);
    if (!paused) return undefined;
    const why = paused.reason ? ` (${paused.reason})` : "";
    const message = `writes are paused since ${paused.since}${why}; kubecast resume restarts them`;
    return { paused, problem: { level: "warning", code: "paused", source: "pause", message } };
  } catch (error) {
    const message = `nothing is written while it is unknown whether writes are paused: ${messageOf(error)}`;
    return {
      problem: { level: dryRun ? "warning" : "error", code: "pause-unread", source: "pause", message },
    };
  }
}
