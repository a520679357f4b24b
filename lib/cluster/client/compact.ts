// Two ways to make a large list cheaper, neither of which changes what it says.
import { maxDepth } from "../../util/limits.ts";

type Container = Record<string, unknown>;

const isContainer = (value: unknown): value is Container => typeof value === "object" && value !== null;

/**
 * Freshly parsed JSON, changed to point into `model` wherever the two are equal. A list's neighbours, such as the
 * pods of one Deployment, are mostly alike, and so take a fraction of the memory.
 */
export function deduplicate<Value>(value: Value, model: unknown, room = maxDepth): Value {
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
    const ours = deduplicate(value[key], theirs, room - 1);
    (value as Container)[key] = ours;
    same &&= inPlace && Object.is(ours, theirs);
  }
  return same ? (model as Value) : value;
}

const quote = 0x22;
const backslash = 0x5c;
const openArray = 0x5b;
const closeArray = 0x5d;
const openObject = 0x7b;
const closeObject = 0x7d;
const metadataKey = Buffer.from('"metadata":{');
const managedKey = Buffer.from('"managedFields":[');
/** The list, its `items` and the item; then its metadata. */
const itemDepth = 3;
const metadataDepth = 4;

const startsAt = (json: Buffer, at: number, text: Buffer): boolean =>
  json[at + 1] === text[1] && text.equals(json.subarray(at, at + text.length));

/**
 * A page of a list, in compact JSON, with each item's own `managedFields` emptied. They are dropped anyway, and
 * parsing them takes as long as all the rest.
 */
export function emptyManagedFields(json: Buffer): Buffer {
  const kept: Buffer[] = [];
  let keptFrom = 0;
  let depth = 0;
  let inMetadata = false;
  let cutFrom = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === quote) {
      if (depth === itemDepth) inMetadata = startsAt(json, at, metadataKey);
      else if (depth === metadataDepth && inMetadata && startsAt(json, at, managedKey)) {
        cutFrom = at + managedKey.length;
      }
      for (at++; at < json.length && json[at] !== quote; at++) if (json[at] === backslash) at++;
    } else if (byte === openObject || byte === openArray) depth++;
    else if ((byte === closeObject || byte === closeArray) && --depth === metadataDepth && cutFrom > 0) {
      kept.push(json.subarray(keptFrom, cutFrom));
      keptFrom = at;
      cutFrom = 0;
    }
  }
  return Buffer.concat([...kept, json.subarray(keptFrom)]);
}
