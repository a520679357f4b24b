import { groupBy } from "../../util/collections.ts";
import { treeKey } from "../model/inner-names.ts";
import type { Marker } from "../model/marker.ts";
import { isWithin } from "../model/names.ts";
import type { UnknownInput } from "../model/wanted.ts";

/** One zone's unknown inputs, indexed so that thousands of them cost no more for each name than one. */
export interface UnknownInputs {
  isEmpty: boolean;
  /** Those that fed this marker's sets, whose values must therefore stay. */
  feeding(marker: Marker): UnknownInput[];
  /** One that is known to want the name. */
  naming(name: string): UnknownInput | undefined;
  allNaming(name: string): UnknownInput[];
  /** One that may want the name. */
  covering(marker: Marker): UnknownInput | undefined;
}

export function indexUnknowns(unknowns: readonly UnknownInput[]): UnknownInputs {
  const lookUpBy = (
    keysOf: (unknownInput: UnknownInput) => readonly string[] | undefined,
  ): ((key: string) => UnknownInput[]) => {
    const pairs = unknowns.flatMap((unknownInput) =>
      (keysOf(unknownInput) ?? []).map((key) => ({ key, unknownInput })),
    );
    const index = groupBy(pairs, (pair) => pair.key);
    return (key) => (index.get(key) ?? []).map((pair) => pair.unknownInput);
  };
  const byFed = lookUpBy((unknownInput) => (unknownInput.confined ? [] : unknownInput.fed));
  const byFedAtName = lookUpBy((unknownInput) =>
    unknownInput.confined
      ? unknownInput.names?.flatMap((name) => unknownInput.fed.map((tag) => `${tag} ${treeKey(name)}`))
      : [],
  );
  const byNamed = lookUpBy((unknownInput) => unknownInput.named);
  const byName = lookUpBy((unknownInput) => unknownInput.names);
  const wide = unknowns.filter((unknownInput) => unknownInput.domains);
  // All the unknown inputs of one cluster share one list.
  const lists = new Set(unknowns.map((unknownInput) => unknownInput.except));
  const excepted = new Map([...lists].map((list) => [list, new Set(list?.map(treeKey))]));
  return {
    isEmpty: unknowns.length === 0,
    allNaming: byName,
    feeding({ from, name }) {
      if (unknowns.length === 0) return [];
      // What holds for a balanced host holds for the inner names of its tree.
      const key = treeKey(name);
      return from
        .flatMap((tag) => [...byFed(tag), ...byFedAtName(`${tag} ${key}`)])
        .filter(
          (unknownInput) =>
            (!unknownInput.alongWith || from.includes(unknownInput.alongWith)) &&
            !excepted.get(unknownInput.except)?.has(key),
        );
    },
    naming: (name) => byName(name)[0],
    covering: (marker) =>
      marker.from.flatMap(byNamed)[0] ??
      wide.find((unknownInput) => unknownInput.domains?.some((domain) => isWithin(marker.name, domain))),
  };
}
