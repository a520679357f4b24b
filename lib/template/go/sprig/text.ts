import { bytesOfText, textOfBytes } from "../../bytes.ts";
import { checkOutputSize } from "../../limits.ts";

/** Go counts and cuts strings in bytes: this gives a string with one character for each. */
export function toBytes(text: string): string {
  return Buffer.byteLength(text) === text.length ? text : bytesOfText(text).toString("latin1");
}

export function fromBytes(bytes: string): string {
  return textOfBytes(Buffer.from(bytes, "latin1"));
}

/** Refuses as soon as the parts pass the output limit. */
export function joinWithin<Item>(
  items: Iterable<Item>,
  separator: string,
  textOf: (item: Item) => string,
): string {
  const parts: string[] = [];
  let size = -separator.length;
  for (const item of items) {
    const part = textOf(item);
    size += separator.length + part.length;
    checkOutputSize(size);
    parts.push(part);
  }
  return parts.join(separator);
}

export function trimWhere(text: string, isCut: (character: string) => boolean): string {
  let start = 0;
  for (const character of text) {
    if (!isCut(character)) break;
    start += character.length;
  }
  let end = text.length;
  while (end > start) {
    const width = (text.codePointAt(end - 2) ?? 0) > 0xffff ? 2 : 1;
    if (!isCut(text.slice(end - width, end))) break;
    end -= width;
  }
  return text.slice(start, end);
}
