import { checkOutputSize, replaceWithin } from "../../limits.ts";
import type { Functions } from "../values.ts";
import { pure } from "./signature.ts";
import { fromBytes, joinWithin, toBytes } from "./text.ts";

function indent(width: bigint, text: string): string {
  if (width < 0) throw new Error(`the width ${width} is negative`);
  checkOutputSize(Number(width) + text.length);
  const margin = " ".repeat(Number(width));
  return margin + replaceWithin(text, "\n", `\n${margin}`);
}

function* lines(bytes: string, width: number, breaksWords: boolean): Generator<string> {
  let at = 0;
  while (bytes.length - at > width) {
    if (bytes[at] === " ") {
      at++;
      continue;
    }
    let length = bytes.slice(at, at + width + 1).lastIndexOf(" ");
    if (length < 0) length = breaksWords ? width : bytes.indexOf(" ", at + width) - at;
    if (length < 0) break;
    yield bytes.slice(at, at + length);
    at += bytes[at + length] === " " ? length + 1 : length;
  }
  yield bytes.slice(at);
}

function wrap(width: bigint, lineEnd: string, text: string, breaksWords: boolean): string {
  return joinWithin(
    lines(toBytes(text), Math.max(Number(width), 1), breaksWords),
    lineEnd || "\n",
    fromBytes,
  );
}

/** At most `width` bytes that show the one at `offset`, with dots where some are dropped. */
function abbreviate(bytes: string, offset: number, width: number): string {
  if (bytes.length <= width) return bytes;
  const room = width - 3;
  const start = Math.min(offset, bytes.length - room);
  if (start <= 4) return `${bytes.slice(0, room)}...`;
  return `...${abbreviate(bytes.slice(start), 0, room)}`;
}

function abbrevboth(offset: bigint, width: bigint, text: string): string {
  if (width < (offset > 0 ? 7 : 4)) return text;
  return fromBytes(abbreviate(toBytes(text), Number(offset), Number(width)));
}

export const layoutFunctions: Functions = {
  indent: pure(["int", "string"], indent),
  nindent: pure(["int", "string"], (width: bigint, text: string) => `\n${indent(width, text)}`),
  wrap: pure(["int", "string"], (width: bigint, text: string) => wrap(width, "\n", text, false)),
  wrapWith: pure(["int", "string", "string"], (width: bigint, lineEnd: string, text: string) =>
    wrap(width, lineEnd, text, true),
  ),
  abbrev: pure(["int", "string"], (width: bigint, text: string) => abbrevboth(0n, width, text)),
  abbrevboth: pure(["int", "int", "string"], abbrevboth),
};
