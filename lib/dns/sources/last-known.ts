// Fills what could not be read of one cluster's sources with what it last gave.
import type { Outage } from "../../cluster/last-known.ts";
import type { SourceConfig } from "../../config/schema/source.ts";
import type { UnknownInput } from "../model/wanted.ts";
import type { ObjectWants } from "./object-wants.ts";

type Wants = Partial<ObjectWants>;
/** Each object that wants anything, by `NAMESPACE/NAME`. */
export type Objects = [key: string, wants: Wants][];

/** `id` is a digest of everything that the listing's wants depend on, apart from the cluster. */
export type ListingResult = { id: string; entry: SourceConfig } & (
  | { objects: Objects }
  | { unread: UnknownInput }
);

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

/** With what its place in a listing says, which therefore is not stored with it. */
function placed(wants: Wants, key: string, { entry }: ListingResult): Wants {
  const tenant = key.slice(0, key.indexOf("/"));
  return {
    ...wants,
    claims: wants.claims?.map((claim) => ({ entry, ...claim })),
    unknowns: wants.unknowns?.map((each) => ({ ...each, tenant })),
  };
}

export function withLastKnown(
  results: readonly ListingResult[],
  last: Listings,
): { parts: Wants[]; next: Listings } & Pick<Outage, "standsIn"> {
  const parts: Wants[] = [];
  const replaced: UnknownInput[] = [];
  const next: Listings = {};
  for (const result of results) {
    const before = last[result.id];
    if ("unread" in result) {
      if (before) {
        next[result.id] = before;
        for (const [key, wants] of before) parts.push(placed(wants, key, result));
        // What the listing wants is known, so it no longer may want any name.
        replaced.push({ ...result.unread, domains: undefined });
      } else parts.push({ unknowns: [result.unread] });
      continue;
    }
    const earlier = new Map(before);
    next[result.id] = result.objects.map(([key, wants]) => {
      const known = wants.unread ? earlier.get(key) : undefined;
      // An object that was faulty or unread is no better known than it is now, and its old fault may be mended.
      const used = known && !known.unknowns ? known : wants;
      parts.push(placed(used, key, result));
      if (used !== wants) replaced.push(...(wants.unknowns ?? []));
      return [key, used];
    });
  }
  if (replaced.length === 0) return { parts, next, standsIn: false };

  // Listings of one kind share their tag, so an unread one would otherwise freeze the names of another.
  const except = [...new Set(parts.flatMap(({ claims = [] }) => claims.map(({ name }) => name)))];
  parts.push({ unknowns: replaced.map((unknownInput) => ({ ...unknownInput, except })) });
  return { parts, next, standsIn: true };
}
