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
