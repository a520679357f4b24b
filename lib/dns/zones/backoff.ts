const longestPauseMs = 2000;

/** The change bucket refills a full batch in ten seconds; this leaves room for other writers. */
export const mostBusyAttempts = 60;

/** How long to wait after the `attempt`th refusal. Jitter keeps writers that share an account out of step. */
export function pauseMs(attempt: number, firstMs = 100): number {
  return Math.min(longestPauseMs, firstMs * 2 ** (attempt - 1)) * (0.5 + Math.random() / 2);
}
