import { groupBy } from "../util/collections.ts";
import { parseFieldSelector, selectableFields, splitTerms } from "./field-selector.ts";
import { labelRequirements, parseLabelSelector } from "./label-selector.ts";
import { compareObjects } from "./objects.ts";
import type { KubeObject, Query, Resource } from "./types.ts";

type Objects = readonly KubeObject[];
type ByValue = Map<string, KubeObject[]>;

interface List {
  resource: Resource;
  items: Objects;
}

/** A list's objects by each label and field, in the list's order. */
class Index {
  readonly #list: List;
  readonly #labels = new Map<string, { all: KubeObject[]; byValue?: ByValue }>();
  readonly #fields = new Map<string, ByValue>();

  constructor(list: List) {
    this.#list = list;
    for (const item of list.items) {
      for (const key of Object.keys(item.metadata.labels ?? {})) {
        const label = this.#labels.get(key);
        if (label) label.all.push(item);
        else this.#labels.set(key, { all: [item] });
      }
    }
  }

  /** One list for each of the values, or without them one for the key. */
  withLabel(key: string, values: string[] | undefined): Objects[] {
    const label = this.#labels.get(key);
    if (!label) return [];
    if (!values) return [label.all];
    label.byValue ??= groupBy(label.all, ({ metadata }) => String(metadata.labels?.[key]));
    return [...new Set(values)].map((value) => label.byValue?.get(value) ?? []);
  }

  withField(field: string, value: string): Objects[] {
    if (!this.#fields.has(field)) {
      const read = selectableFields(this.#list.resource).get(field);
      this.#fields.set(
        field,
        groupBy(this.#list.items, (item) => String(read?.(item))),
      );
    }
    return [this.#fields.get(field)?.get(value) ?? []];
  }
}

/** A watch hands out the same list until it changes. */
const indexes = new WeakMap<Objects, Index>();
const sizeOf = (lists: Objects[]): number => lists.reduce((size, { length }) => size + length, 0);

/** What the server would answer to `query`, out of its answer to `wider`. Only the rarest term's objects are tested. */
export function pick(list: List, wider: Query, query: Query): Objects {
  const { resource, items } = list;
  const index = indexes.get(items) ?? new Index(list);
  indexes.set(items, index);

  // The server has applied the wider list's terms, and only it may know their fields.
  const applied = splitTerms(wider.fieldSelector ?? "").map(({ text }) => text);
  const scope =
    resource.namespaced && query.namespace ? splitTerms(`metadata.namespace=${query.namespace}`) : [];
  const fields = [
    ...scope,
    ...splitTerms(query.fieldSelector ?? "").filter(({ text }) => !applied.includes(text)),
  ];
  const { labelSelector = "" } = query;
  const hasFields = parseFieldSelector(fields.map(({ text }) => text).join(","), resource);
  const hasLabels = parseLabelSelector(labelSelector);

  return [
    ...fields.filter(({ negated }) => !negated).map(({ field, value }) => index.withField(field, value)),
    ...labelRequirements(labelSelector)
      .filter(({ test }) => !test(undefined))
      .map(({ key, oneOf }) => index.withLabel(key, oneOf)),
  ]
    .reduce((rarest, lists) => (sizeOf(lists) < sizeOf(rarest) ? lists : rarest), [items])
    .flatMap((candidates) => candidates.filter((item) => hasLabels(item.metadata.labels) && hasFields(item)))
    .sort(compareObjects);
}
