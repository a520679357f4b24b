import { checkOutputSize, replaceWithin } from "../../limits.ts";
import { formatValue, quote } from "../format.ts";
import type { Functions, Value } from "../values.ts";
import { toText } from "./conversion.ts";
import { isNil, pure } from "./signature.ts";
import { fromBytes, joinWithin, toBytes, trimWhere } from "./text.ts";

function substr(start: bigint, end: bigint, text: string): string {
  const bytes = toBytes(text);
  const from = Math.max(Number(start), 0);
  const to = start >= 0 && (end < 0 || end > bytes.length) ? bytes.length : Number(end);
  if (from > to || to > bytes.length) {
    throw new Error(`${start} to ${end} is out of range for a string of ${bytes.length} bytes`);
  }
  return fromBytes(bytes.slice(from, to));
}

function repeat(count: bigint, text: string): string {
  if (count < 0) throw new Error(`the count ${count} is negative`);
  checkOutputSize(Number(count) * text.length);
  return text.repeat(Number(count));
}

/** Sprig takes each byte for a character here, and so garbles other text than ASCII once it removes something. */
function nospace(text: string): string {
  const bytes = toBytes(text);
  const kept = bytes.replace(/\p{White_Space}/gu, "");
  return kept.length === bytes.length ? text : kept;
}

const spaced = (textOf: (value: Value) => string) =>
  pure(
    [],
    (...values: Value[]) =>
      joinWithin(
        values.filter((value) => !isNil(value)),
        " ",
        textOf,
      ),
    "any",
  );
const ofTwo = (compute: (part: string, text: string) => Value) => pure(["string", "string"], compute);
const trimAll = ofTwo((cutset, text) => trimWhere(text, (character) => cutset.includes(character)));

export const stringFunctions: Functions = {
  hello: pure([], () => "Hello!"),
  trim: pure(["string"], (text: string) =>
    trimWhere(text, (character) => /\p{White_Space}/u.test(character)),
  ),
  trimAll,
  trimall: trimAll,
  trimPrefix: ofTwo((prefix, text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimSuffix: ofTwo((suffix, text) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  contains: ofTwo((part, text) => text.includes(part)),
  hasPrefix: ofTwo((prefix, text) => text.startsWith(prefix)),
  hasSuffix: ofTwo((suffix, text) => text.endsWith(suffix)),
  substr: pure(["int", "int", "string"], substr),
  trunc: pure(["int", "string"], (count: bigint, text: string) =>
    fromBytes(count < 0 ? toBytes(text).slice(Number(count)) : toBytes(text).slice(0, Number(count))),
  ),
  repeat: pure(["int", "string"], repeat),
  replace: pure(["string", "string", "string"], (old: string, replacement: string, text: string) =>
    replaceWithin(text, old, replacement),
  ),
  nospace: pure(["string"], nospace),
  initials: pure(["string"], (text: string) =>
    toBytes(text).replace(/\p{White_Space}+|(.)\P{White_Space}*/gsu, "$1"),
  ),
  plural: pure(["string", "string", "int"], (one: string, many: string, count: bigint) =>
    count === 1n ? one : many,
  ),
  quote: spaced((value) => quote(toText(value))),
  squote: spaced((value) => `'${formatValue(value)}'`),
  cat: spaced((value) => formatValue(value)),
};
