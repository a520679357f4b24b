import { apiVersionOf } from "../../cluster/resources.ts";
import { isModelField, typeOfKind } from "../api-types.ts";
import {
  anyOf,
  computed,
  data,
  dictOf,
  type Guess,
  itemsOf,
  keysOf,
  kindsOf,
  listOfAny,
  lookUp,
  orElse,
  type QueryUse,
  record,
  textsOf,
  unknown,
} from "../guess.ts";
import { queryHelpers, resourceOfHelper } from "../helpers/queries.ts";
import { textHelpers } from "../helpers/text.ts";
import type { Run } from "../run.ts";
import { isMap } from "../values.ts";

export interface HelperCall {
  place: string;
  name: string;
  args: Guess[];
  named: ReadonlyMap<string, Guess>;
}

const sameItems = ["slice", "reverse", "sort", "sortBy", "unique", "uniqueBy", "where", "whereNot", "values"];

/** The queries that a call of a built-in helper makes, and what it gives. */
export function guessHelper(call: HelperCall): { uses: QueryUse[]; result: Guess } {
  const { place, name, args, named } = call;
  const [subject = unknown] = args;
  if (name === "backends") return { uses: slicesBehind(subject, place), result: unknown };
  if (!Object.hasOwn(queryHelpers, name)) return { uses: [], result: resultOf(name, args) };
  const resource = resourceOfHelper.get(name);
  const from: QueryUse = {
    place,
    resources: resource ? [resource] : textsOf(subject),
    namespaces: textsOf(named.get("namespace") ?? data("default")),
    clusters: textsOf(named.get("cluster") ?? data("")),
  };
  const object: Guess = [{ is: "object", from }];
  return { uses: [from], result: name === "get" ? object : listOfAny(object) };
}

/** `backends` reads the slices from wherever its Service came from. */
function slicesBehind(service: Guess, place: string): QueryUse[] {
  const resources = ["endpointslices.discovery.k8s.io"];
  return service.flatMap((shape): QueryUse[] => {
    if (shape.is === "object") return [{ ...shape.from, place, resources }];
    if (shape.is === "record") return slicesBehind(shape.base, place);
    return shape.is === "unknown" ? [{ place, resources, namespaces: undefined, clusters: undefined }] : [];
  });
}

function resultOf(name: string, args: Guess[]): Guess {
  const [first = unknown, second = unknown, third = unknown] = args;
  if (sameItems.includes(name)) return listOfAny(itemsOf(first));
  const text = Object.hasOwn(textHelpers, name) ? textHelpers[name] : undefined;
  // Text helpers depend on their arguments alone.
  if (text) return computed(args, (values) => text.call(values, {}, undefined as unknown as Run));
  switch (name) {
    case "first":
    case "last":
      return anyOf([itemsOf(first), data(undefined)]);
    case "array":
      return listOfAny(anyOf(args));
    case "flatten":
      return listOfAny(flattened(flattened(anyOf(args))));
    case "keys":
      return listOfAny(keysOf(first));
    case "dict":
      return dictOf(args);
    case "lookup":
      return anyOf([lookUp(first, second), data(undefined)]);
    case "groupBy":
      return listOfAny(record(Object.entries({ key: unknown, items: first })));
    case "required":
      return first;
    case "default":
      return orElse(first, second);
    case "ternary":
      return anyOf([second, third]);
    default:
      return unknown;
  }
}

/** Lists give way to their items; anything else stays. */
export function flattened(guess: Guess): Guess {
  return anyOf(
    guess.map((shape) =>
      shape.is === "list" || (shape.is === "data" && Array.isArray(shape.value)) ? itemsOf([shape]) : [shape],
    ),
  );
}

/** For each thing that the context may be, whether it has the field; undefined where that is open. */
export function hasFieldNamed(context: Guess, name: string): (boolean | undefined)[] {
  return context.flatMap((shape) => {
    if (shape.is === "unknown") return [undefined];
    if (shape.is === "list") return [false];
    if (shape.is === "data") return [isMap(shape.value) && Object.hasOwn(shape.value, name)];
    if (shape.is === "record") return shape.fields.has(name) ? [true] : hasFieldNamed(shape.base, name);
    return kindsOf(shape.from).map(
      (found) =>
        found && isModelField(typeOfKind({ apiVersion: apiVersionOf(found), kind: found.kind }), name),
    );
  });
}
