/** One write of a plan. */
export interface Step {
  /** Unique within a pass. */
  id: string;
  /** The steps without which it must not be applied. */
  needs: string[];
}

export type Outcome =
  | { state: "applied" }
  /** It failed, and what needs it may go ahead all the same. */
  | { state: "waived"; reason: string }
  | { state: "failed"; reason: string }
  /** It was not tried, and what it would replace stays. */
  | { state: "held"; reason: string }
  /** A later attempt or pass carries on. */
  | { state: "deferred" }
  /** The destination is not as it was observed, so the plan is void. */
  | { state: "raced"; reason?: string };

/** By step. One that has none is reported as it was planned. */
export type Outcomes = Map<string, Outcome>;

/** Resolves once those of the steps that are under way elsewhere have ended. */
export type Awaiting = (ids: readonly string[]) => Promise<unknown>;

/** The first step that is needed and did not go through. */
export function unmetNeed({ needs }: Pick<Step, "needs">, outcomes: Outcomes): [string, Outcome] | undefined {
  for (const id of needs) {
    const outcome = outcomes.get(id);
    if (outcome && outcome.state !== "applied" && outcome.state !== "waived") return [id, outcome];
  }
  return undefined;
}
