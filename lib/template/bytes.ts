// Templates work on text, and a Secret may hold any bytes. So a byte that is no part of a UTF-8 character travels
// as a lone surrogate, U+DC80 to U+DCFF, which no valid text holds. Python's "surrogateescape" does the same.
import { isUtf8 } from "node:buffer";
import { TextBuilder } from "./limits.ts";

const escapeBase = 0xdc00;

export function isBinary(text: string): boolean {
  return /[\udc80-\udcff]/u.test(text);
}

export function textOfBytes(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (isUtf8(buffer)) return buffer.toString();
  const text = new TextBuilder();
  for (let at = 0; at < buffer.length; ) {
    const first = buffer[at] as number;
    const character = buffer.subarray(at, at + Math.max(1, Math.clz32(~first << 24)));
    const isWhole = isUtf8(character);
    text.write(isWhole ? character.toString() : String.fromCharCode(escapeBase + first));
    at += isWhole ? character.length : 1;
  }
  return text.toString();
}

export function bytesOfText(text: string): Buffer {
  if (!isBinary(text)) return Buffer.from(text);
  const bytes = Buffer.alloc(Buffer.byteLength(text));
  let length = 0;
  for (const [, escaped, plain = ""] of text.matchAll(
    /([\udc80-\udcff]{1,9999})|([^\udc80-\udcff]{1,9999})/gu,
  )) {
    // Latin-1 keeps the low byte of each code unit.
    length += bytes.write(escaped ?? plain, length, escaped ? "latin1" : "utf8");
  }
  return bytes.subarray(0, length);
}
