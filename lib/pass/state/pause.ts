// The flag that stops every pass on a store from writing. docs/internals/stored-formats.md describes the stored form.

import * as z from "zod";
import { internalFolder } from "../../config/store-keys.ts";
import { jsonWrite, putUnlessThere, type Store } from "../../store/store.ts";
import { sha256 } from "../../util/digest.ts";
import { messageOf } from "../../util/errors.ts";
import { failure, type Problem } from "../../util/problems.ts";
import { NewerFormat, storedFormat } from "../../util/stored-format.ts";
import type { Report } from "../report.ts";

export type Pause = NonNullable<Report["paused"]>;

export const pauseKey = `${internalFolder}/pause.json`;

const flag = storedFormat(
  "version",
  1,
  z.object({ paused: z.object({ since: z.string(), reason: z.string().optional() }).nullable() }),
);

const format = (paused: Pause | undefined): string => flag.format({ paused: paused ?? null });

/** So that only the first pass of a pause downloads the flag. */
export interface KnownPause {
  version?: string;
  paused?: Pause;
}

/** Throws unless the flag is certainly absent, or understood. */
async function readPause(store: Store, known: KnownPause, signal: AbortSignal): Promise<Pause | undefined> {
  const stored = await store.head(pauseKey, signal);
  if (!stored || stored.sha256 === sha256(format(undefined))) return undefined;
  if (known.version === stored.version) return known.paused;
  const found = await store.get(pauseKey, signal);
  return found && Object.assign(known, { version: found.version, paused: parse(found.body) }).paused;
}

function parse(body: string): Pause | undefined {
  const remedy = "kubecast pause or kubecast resume replaces it";
  try {
    const found = flag.parse(body, pauseKey);
    if (found) return found.paused ?? undefined;
  } catch (error) {
    if (!(error instanceof NewerFormat)) throw error;
  }
  throw new Error(`${pauseKey} is damaged or from a newer kubecast; ${remedy}`);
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
  const before = await readPause(store, {}, signal).catch(() => undefined);
  const body = format(wanted && before ? { ...before, reason: wanted.reason ?? before.reason } : wanted);
  if (body === stored?.body) return before;
  await putUnlessThere(store, pauseKey, jsonWrite(body, new Date(), stored?.version), signal);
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
  known: KnownPause,
  signal: AbortSignal,
): Promise<Stop | undefined> {
  try {
    const paused = await readPause(store, known, signal);
    if (!paused) return undefined;
    const why = paused.reason ? ` (${paused.reason})` : "";
    const message = `writes are paused since ${paused.since}${why}; kubecast resume restarts them`;
    return { paused, problem: { level: "warning", code: "paused", source: "pause", message } };
  } catch (error) {
    const message = `nothing is written while it is unknown whether writes are paused: ${messageOf(error)}`;
    return {
      problem: failure("pause-unread", "pause", message),
    };
  }
}
