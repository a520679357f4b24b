// Fills what could not be read of one cluster's sources with what it last gave.
import type { Outage } from "../../cluster/last-known.ts";
import type { Doubt } from "../model/wanted.ts";
import type { ObjectWants } from "./object-wants.ts";

type Wants = Partial<ObjectWants>;
/** Each object that wants anything, by `NAMESPACE/NAME`. */
export type Objects = [key: string, wants: Wants][];

/** `id` is a digest of everything that the listing's wants depend on, apart from the cluster. */
export type ListingResult = { id: string } & ({ objects: Objects } | { unread: Doubt });

/** By each listing's id. */
export type Listings = Record<string, Objects>;

export function outageReason(results: readonly ListingResult[]): string | undefined {
  return results
    .map((result) =>
      "unread" in result
        ? result.unread.message
        : result.objects.find(([, wants]) => wants.unread)?.[1].unread,
    )
    .find(Boolean);
}

export function withStandIns(
  results: readonly ListingResult[],
  last: Listings,
): { parts: Wants[]; next: Listings } & Pick<Outage, "standsIn"> {
  const parts: Wants[] = [];
  const replaced: Doubt[] = [];
  const next: Listings = {};
  for (const result of results) {
    const before = last[result.id];
    if ("unread" in result) {
      if (before) {
        next[result.id] = before;
        for (const [, wants] of before) parts.push(wants);
        // What the listing wants is known, so it no longer may want any name.
        replaced.push({ ...result.unread, domains: undefined });
      } else parts.push({ doubts: [result.unread] });
      continue;
    }
    const earlier = new Map(before);
    next[result.id] = result.objects.map(([key, wants]) => {
      const standIn = wants.unread ? earlier.get(key) : undefined;
      // An object that was in doubt is no better known than it is now, and its old fault may be mended.
      const used = standIn && !standIn.doubts ? standIn : wants;
      parts.push(used);
      if (used !== wants) replaced.push(...(wants.doubts ?? []));
      return [key, used];
    });
  }
  if (replaced.length === 0) return { parts, next, standsIn: false };

  // Listings of one kind share their tag, so one's doubt would otherwise freeze the names of another.
  const except = [...new Set(parts.flatMap(({ claims = [] }) => claims.map(({ name }) => name)))];
  parts.push({ doubts: replaced.map((doubt) => ({ ...doubt, except })) });
  return { parts, next, standsIn: true };
}
