import type { Run } from "../run.ts";
import type { Traits } from "../traced.ts";

export type Named = Record<string, unknown>;

export interface Helper extends Traits {
  /** The fewest and the most positional arguments. */
  arity: readonly [number, number];
  named?: readonly string[];
  /** How many leading arguments are only tested, and so may be vars that are not set. */
  tests?: number;
  /** Its second argument is a regular expression. */
  pattern?: boolean;
  /** `serialises` its argument or `indents` such text, which a records template keeps as data. */
  role?: "serialises" | "indents";
  call(args: unknown[], named: Named, run: Run): unknown;
}

export type Helpers = Record<string, Helper>;

export const many = Number.POSITIVE_INFINITY;

/** A helper that depends on its positional arguments alone. */
export function pure(min: number, max: number, compute: (...args: unknown[]) => unknown): Helper {
  return { arity: [min, max], call: (args) => compute(...args) };
}
