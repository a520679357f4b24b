// How much one object, and one namespace's objects, may ask for. Judged before names are multiplied by targets.

import type { Limits } from "../../config/schema/source.ts";
import { compareText, groupBy } from "../../util/collections.ts";
import type { Endpoint } from "../model/endpoint.ts";

export class OverLimit extends Error {
  constructor(what: string, key: keyof Limits, limits: Limits) {
    super(`${what}, and the limit is ${limits[key]}; use fewer, or raise limits.${key} in dns.sources`);
  }
}

export interface Size {
  names: number;
  /** Each counts once for each of its names. */
  targets: number;
}

/** A long value, such as a TXT record's, takes the room of several. */
const weightOf = ({ type, targets }: Endpoint): number =>
  type ? targets.reduce((sum, { length }) => sum + Math.ceil(length / 100), 0) : targets.length;

export function sizeOf(endpoints: readonly Endpoint[]): Size {
  return { names: endpoints.length, targets: endpoints.reduce((sum, each) => sum + weightOf(each), 0) };
}

export function checkObject({ names, targets }: Size, limits: Limits): void {
  if (names > limits.objectNames) throw new OverLimit(`it asks for ${names} names`, "objectNames", limits);
  if (targets > limits.objectTargets)
    throw new OverLimit(`its names have ${targets} targets between them`, "objectTargets", limits);
}

/** Which names are new only a zone can tell, so somewhat more than a namespace may publish are let through. */
const namesAhead = 5;

/** The objects for which their namespace has no room. The largest go first, so that ordinary ones carry on. */
export function beyondNamespace<Item extends { key: string; tenant: string; size: Size }>(
  items: readonly Item[],
  limitsOf: (namespace: string) => Limits,
): Map<Item, OverLimit> {
  const refused = new Map<Item, OverLimit>();
  for (const [tenant, own] of groupBy(items, (item) => item.tenant)) {
    const limits = limitsOf(tenant);
    for (const [measure, key, room] of [
      ["targets", "namespaceTargets", limits.namespaceTargets],
      ["names", "namespaceNames", limits.namespaceNames * namesAhead],
    ] as const) {
      const left = own.filter((item) => !refused.has(item));
      let total = left.reduce((sum, { size }) => sum + size[measure], 0);
      if (total <= room) continue;
      const error = new OverLimit(`namespace ${tenant} asks for too many ${measure}`, key, limits);
      for (const item of left.sort(
        (a, b) => b.size[measure] - a.size[measure] || compareText(b.key, a.key),
      )) {
        if (total <= room) break;
        refused.set(item, error);
        total -= item.size[measure];
      }
    }
  }
  return refused;
}
