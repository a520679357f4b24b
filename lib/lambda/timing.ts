/** Kept back from a pass, to log and return the report before Lambda stops the process. */
const reportingMs = 1000;
/** Lingering ends this long before the next tick, which then finds the same process free and warm. */
const gapMs = 2000;
/** For the write that is under way when lingering ends. */
const finishingMs = 5000;

/** In epoch milliseconds: when a lingering function begins no more work, and when its last pass has returned. */
export interface LingerTimes {
  stopAt: number;
  deadline: number;
}

export function passDeadline(now: number, remainingMs: number | undefined): number | undefined {
  return remainingMs === undefined ? undefined : now + remainingMs - reportingMs;
}

/** Counted from the tick's arrival: its `time` would turn a steady delay in delivery into a gap. */
export function lingerTimes(
  arrivedAt: number,
  periodMs: number,
  latest = Number.POSITIVE_INFINITY,
): LingerTimes {
  const deadline = Math.min(arrivedAt + periodMs - gapMs + finishingMs, latest);
  return { stopAt: deadline - finishingMs, deadline };
}
