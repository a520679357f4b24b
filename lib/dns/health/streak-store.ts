import * as z from "zod";
import { mostSchedules } from "../../config/schedules.ts";
import { internalFolder } from "../../config/store-keys.ts";
import { compareText } from "../../util/collections.ts";
import { LostRace, messageOf } from "../../util/errors.ts";
import type { Streaks } from "./streaks.ts";

export interface StreakStore {
  get(key: string, signal: AbortSignal): Promise<{ body: string; version: string } | undefined>;
  put(
    key: string,
    write: {
      body: string;
      contentType: string;
      timestamp: string;
      secret: boolean;
      expected: string | undefined;
    },
    signal: AbortSignal,
  ): Promise<unknown>;
}

export interface StreakJob {
  store: StreakStore;
  owner: string;
  now: Date;
  dryRun: boolean;
  signal: AbortSignal;
}

export interface Updated {
  /** If the update was not `saved`, what was last read, if anything was. */
  streaks: Streaks | undefined;
  saved: boolean;
  trouble?: string;
}

const version = 1;
/** Every schedule may count at the same moment, and each round has one winner. */
const mostAttempts = mostSchedules + 3;
const document = z.object({
  version: z.literal(version),
  targets: z.record(z.string(), z.object({ healthy: z.boolean(), against: z.int().min(0), at: z.number() })),
});
const laterDocument = z.object({ version: z.number().gt(version) });

export const streaksKey = (owner: string): string => `${internalFolder}/health/${owner}.json`;

function format(streaks: Streaks): string {
  const targets = Object.fromEntries([...streaks].sort(([a], [b]) => compareText(a, b)));
  return `${JSON.stringify({ version, targets })}\n`;
}

/** Undefined for a damaged document. */
function parse(body: string): Streaks | undefined {
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch {
    return undefined;
  }
  if (laterDocument.safeParse(json).success)
    throw new Error("a later kubecast wrote it; upgrade, or delete it");
  const { data } = document.safeParse(json);
  return data && new Map(Object.entries(data.targets));
}

/** Never rejects, and writes only a change. */
export async function updateStreaks(job: StreakJob, update: (streaks: Streaks) => Streaks): Promise<Updated> {
  const { store, signal } = job;
  const key = streaksKey(job.owner);
  let before: Streaks | undefined;
  for (let attempt = 1; ; attempt++) {
    try {
      const stored = await store.get(key, signal);
      before = stored ? parse(stored.body) : new Map();
      const streaks = update(before ?? new Map());
      const body = format(streaks);
      if (!job.dryRun && (!before || body !== format(before))) {
        const write = { body, contentType: "application/json", timestamp: job.now.toISOString() };
        await store.put(key, { ...write, secret: false, expected: stored?.version }, signal);
      }
      return {
        streaks,
        saved: true,
        trouble: before ? undefined : "it is damaged, so counting starts again",
      };
    } catch (error) {
      if (error instanceof LostRace && attempt < mostAttempts) continue;
      const trouble = `probes cannot be counted, so no more addresses leave: ${messageOf(error)}`;
      return { streaks: before, saved: false, trouble };
    }
  }
}
