import { maxDepth } from "../../util/limits.ts";

type Container = Record<string, unknown>;

const isContainer = (value: unknown): value is Container => typeof value === "object" && value !== null;

/**
 * Freshly parsed JSON, changed to point into `model` wherever the two are equal. A list's neighbours, such as the
 * pods of one Deployment, are mostly alike, and so take a fraction of the memory.
 */
export function sharing<Value>(value: Value, model: unknown, room = maxDepth): Value {
  // Equal texts are still two copies.
  if (Object.is(value, model)) return model as Value;
  if (room === 0) return value;
  if (!isContainer(value) || !isContainer(model) || Array.isArray(value) !== Array.isArray(model))
    return value;
  const keys = Object.keys(value);
  const modelKeys = Object.keys(model);
  let same = keys.length === modelKeys.length;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index] as string;
    // The order of keys shows in `toJson`.
    const inPlace = key === modelKeys[index];
    const theirs = inPlace || Object.hasOwn(model, key) ? model[key] : undefined;
    const ours = sharing(value[key], theirs, room - 1);
    (value as Container)[key] = ours;
    same &&= inPlace && Object.is(ours, theirs);
  }
  return same ? (model as Value) : value;
}
