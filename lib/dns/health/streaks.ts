import type { HealthCheckConfig } from "../../config/schema/health.ts";
import { isIntervalApart } from "./checked.ts";
import type { Outcome } from "./probe-target.ts";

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

export function afterProbe(
  streak: Streak | undefined,
  outcome: Outcome,
  check: HealthCheckConfig,
  at: number,
): Streak | undefined {
  if (outcome.kind === "refused") return undefined;
  if (outcome.kind === "unmade") return streak;
  const healthy = streak?.healthy ?? true;
  if (healthy === (outcome.kind === "passed")) {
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
