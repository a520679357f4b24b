// An object whose parent is gone keeps its records, at an address that may by now be somebody else's.

import { failure, type Problem } from "../../util/problems.ts";
import type { ListingResult, Listings } from "./last-known.ts";
import type { ObjectWants } from "./object-wants.ts";

/** Long enough to replace a Gateway. */
const patienceMs = 3_600_000;

const objectsOf = (result: ListingResult) => ("objects" in result ? result.objects : []);

export const hasOrphans = (result: ListingResult): boolean =>
  objectsOf(result).some(([, { orphan }]) => orphan);

/** Dates each orphan from the pass that first saw it so. */
export function dateOrphans(results: readonly ListingResult[], last: Listings, now: Date): void {
  for (const result of results.filter(hasOrphans)) {
    const before = new Map(last[result.id]);
    for (const [key, { orphan }] of objectsOf(result))
      if (orphan) orphan.since = before.get(key)?.orphan?.since ?? now.toISOString();
  }
}

export function overdue({ orphan, waiting: [first] = [] }: Partial<ObjectWants>, now: Date): Problem[] {
  if (!first || !orphan?.since || now.getTime() - Date.parse(orphan.since) < patienceMs) return [];
  const message = `its ${orphan.parent} has been missing for over an hour, and ${first.name} keeps any address that it had; restore that parent, or move or delete this object`;
  return [{ ...failure("no-address", first.source, message), name: first.name }];
}
