import { isDeepStrictEqual } from "node:util";
import { compareObjects } from "../objects.ts";
import type { KubeObject } from "../types.ts";

export type ObjectChange = "add" | "update" | "delete";

/** A sorted list that follows events. It is copied at the first change after it was handed out. */
export class SortedObjects {
  #items: readonly KubeObject[];
  #shared = true;

  constructor(sorted: readonly KubeObject[]) {
    this.#items = sorted;
  }

  get items(): readonly KubeObject[] {
    this.#shared = true;
    return this.#items;
  }

  /** Undefined where the list stays as it was. */
  apply(object: KubeObject, deleted: boolean): ObjectChange | undefined {
    const index = this.#placeOf(object);
    const there = this.#items[index];
    const old = there && compareObjects(there, object) === 0 ? there : undefined;
    if (deleted ? !old : isDeepStrictEqual(old, object)) return undefined;
    const items = this.#shared ? this.#items.slice() : (this.#items as KubeObject[]);
    items.splice(index, old ? 1 : 0, ...(deleted ? [] : [object]));
    this.#items = items;
    this.#shared = false;
    if (deleted) return "delete";
    return old ? "update" : "add";
  }

  #placeOf(object: KubeObject): number {
    let low = 0;
    for (let high = this.#items.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (compareObjects(this.#items[middle] as KubeObject, object) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** What leads from one sorted list to another, an entry for each object that differs. */
export function changesBetween(before: readonly KubeObject[], after: readonly KubeObject[]): ObjectChange[] {
  const changes: ObjectChange[] = [];
  for (let b = 0, a = 0; b < before.length || a < after.length; ) {
    const [old, now] = [before[b], after[a]];
    const order = old && now ? compareObjects(old, now) : old ? -1 : 1;
    if (order !== 0) changes.push(order < 0 ? "delete" : "add");
    else if (!isDeepStrictEqual(old, now)) changes.push("update");
    if (order <= 0) b++;
    if (order >= 0) a++;
  }
  return changes;
}
