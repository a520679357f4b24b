import { groupBy } from "../../util/collections.ts";
import { treeKey } from "../model/inner-names.ts";
import type { Marker } from "../model/marker.ts";
import { isWithin } from "../model/names.ts";
import type { Doubt } from "../model/wanted.ts";

/** One zone's doubts, indexed so that thousands of them cost no more for each name than one. */
export interface Doubts {
  /** Those that fed this marker's sets, whose values must therefore stay. */
  feeding(marker: Marker): Doubt[];
  /** One that is known to want the name. */
  naming(name: string): Doubt | undefined;
  /** One that may want the name. */
  covering(marker: Marker): Doubt | undefined;
}

export function indexDoubts(doubts: readonly Doubt[]): Doubts {
  const lookUpBy = (keysOf: (doubt: Doubt) => readonly string[] | undefined): ((key: string) => Doubt[]) => {
    const pairs = doubts.flatMap((doubt) => (keysOf(doubt) ?? []).map((key) => ({ key, doubt })));
    const index = groupBy(pairs, (pair) => pair.key);
    return (key) => (index.get(key) ?? []).map((pair) => pair.doubt);
  };
  const byFed = lookUpBy((doubt) => (doubt.confined ? [] : doubt.fed));
  const byFedAtName = lookUpBy((doubt) =>
    doubt.confined ? doubt.names?.flatMap((name) => doubt.fed.map((tag) => `${tag} ${treeKey(name)}`)) : [],
  );
  const byNamed = lookUpBy((doubt) => doubt.named);
  const byName = lookUpBy((doubt) => doubt.names);
  const wide = doubts.filter((doubt) => doubt.domains);
  // All the doubts about one cluster share one list.
  const lists = new Set(doubts.map((doubt) => doubt.except));
  const excepted = new Map([...lists].map((list) => [list, new Set(list?.map(treeKey))]));
  return {
    feeding({ from, name }) {
      if (doubts.length === 0) return [];
      // What holds for a balanced host holds for the inner names of its tree.
      const key = treeKey(name);
      return from
        .flatMap((tag) => [...byFed(tag), ...byFedAtName(`${tag} ${key}`)])
        .filter(
          (doubt) =>
            (!doubt.alongWith || from.includes(doubt.alongWith)) && !excepted.get(doubt.except)?.has(key),
        );
    },
    naming: (name) => byName(name)[0],
    covering: (marker) =>
      marker.from.flatMap(byNamed)[0] ??
      wide.find((doubt) => doubt.domains?.some((domain) => isWithin(marker.name, domain))),
  };
}
