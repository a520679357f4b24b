// How many probes in a row each target has failed or passed, and the stored form of those counts.

import * as z from "zod";
import type { HealthCheckConfig } from "../../config/schema/health.ts";
import { internalFolder } from "../../config/store-keys.ts";
import { compareText } from "../../util/collections.ts";
import { storedFormat } from "../../util/stored-format.ts";
import { isIntervalApart } from "./checked.ts";
import type { ProbeResult } from "./probe-target.ts";

/** A healthy target whose last probe passed has none. */
export interface Streak {
  healthy: boolean;
  /** Probes in a row that said otherwise. */
  against: number;
  /** When the last probe that changed this was made, in epoch milliseconds. */
  at: number;
}

/** By `checkedKey`. */
export type Streaks = Map<string, Streak>;

/** What one round of probes found. It is plain data, so that it can be counted again after a lost race. */
export interface Round {
  at: number;
  probes: { key: string; result: ProbeResult["kind"]; check: Thresholds }[];
  /** The targets whose counts stay. Absent: all, since some may be unread. */
  current?: string[];
}

type Thresholds = Pick<HealthCheckConfig, "interval" | "failureThreshold" | "successThreshold">;

export function afterRound(before: Streaks | undefined, { at, probes, current }: Round): Streaks {
  const present = current && new Set(current);
  const after: Streaks = new Map([...(before ?? [])].filter(([key]) => present?.has(key) ?? true));
  for (const { key, result, check } of probes) {
    const streak = afterProbe(after.get(key), result, check, at);
    if (streak) after.set(key, streak);
    else after.delete(key);
  }
  return after;
}

function afterProbe(
  streak: Streak | undefined,
  result: ProbeResult["kind"],
  check: Thresholds,
  at: number,
): Streak | undefined {
  if (result === "refused") return undefined;
  if (result === "unmade") return streak;
  const healthy = streak?.healthy ?? true;
  if (healthy === (result === "passed")) {
    if (healthy) return undefined;
    return streak?.against === 0 ? streak : { healthy, against: 0, at };
  }
  // Runs that overlap have seen one event, not two.
  if (streak && !isIntervalApart(check, streak.at, at)) return streak;
  const against = (streak?.against ?? 0) + 1;
  if (against < (healthy ? check.failureThreshold : (check.successThreshold ?? 2)))
    return { healthy, against, at };
  return healthy ? { healthy: false, against: 0, at } : undefined;
}

const storedStreak = z.object({ healthy: z.boolean(), against: z.int().min(0), at: z.number() });
const stored = storedFormat("version", 1, z.object({ targets: z.record(z.string(), storedStreak) }));

export const streaksKey = (owner: string): string => `${internalFolder}/health/${owner}.json`;

export function formatStreaks(streaks: Streaks): string {
  return stored.format({ targets: Object.fromEntries([...streaks].sort(([a], [b]) => compareText(a, b))) });
}

/** Undefined for a damaged document. */
export function parseStreaks(body: string): Streaks | undefined {
  const document = stored.parse(body, "it");
  return document && new Map(Object.entries(document.targets));
}
