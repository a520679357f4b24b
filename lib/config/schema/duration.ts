import * as z from "zod";

const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const wholeDuration = /^(\d+(\.\d+)?(ms|s|m|h|d))+$/;

/** Milliseconds in `90s`, `2m` or `1h30m`; undefined for any other text. */
export function parseDuration(text: string): number | undefined {
  if (!wholeDuration.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * (unitMs[unit] ?? 0);
  }
  return Math.round(total);
}

const expected = "expected a duration with a unit, such as 90s, 2m or 1h30m";

/** Text in the file, milliseconds once parsed. */
export const duration = z
  .string({ error: expected })
  .regex(wholeDuration, expected)
  .transform((text) => parseDuration(text) ?? 0);
