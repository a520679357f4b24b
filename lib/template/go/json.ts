import { Numeral, parseExactJson } from "../../util/numeral.ts";
import { TextBuilder } from "../limits.ts";
import { formatFloat } from "./format-float.ts";
import { GoTime } from "./time.ts";
import { TypedNumber } from "./typed-number.ts";
import { checkDepth, GoMap, Pointer, Struct, sortedEntries, type Value } from "./values.ts";

export interface JsonOptions {
  /** What each level is indented by. */
  indent?: string;
  /** On unless turned off, as in Go. */
  escapeHtml?: boolean;
}

/** A value that JSON cannot hold. */
export class UnsupportedValue extends Error {}

function stringText(text: string, escapeHtml: boolean): string {
  // Go writes this for each byte that is not UTF-8.
  const quoted = text.split(/[\udc80-\udcff]/u).map((part) => JSON.stringify(part).slice(1, -1));
  return `"${quoted.join("\\ufffd")}"`.replace(
    escapeHtml ? /[<>&\u2028\u2029]/g : /[\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function numberText(value: number): string {
  if (!Number.isFinite(value))
    throw new UnsupportedValue(`json: unsupported value: ${formatFloat(value, "g")}`);
  return Object.is(value, -0) ? "-0" : String(value);
}

/** `json.Marshal`. A map's keys are sorted; the map that a struct's `json` returns keeps its order. */
export function toJsonText(root: Value, { indent = "", escapeHtml = true }: JsonOptions = {}): string {
  const text = new TextBuilder();
  const put = (part: string): void => text.write(part);
  const newline = (depth: number): string => (indent ? `\n${indent.repeat(depth)}` : "");

  function members(marks: string, entries: [string | number, Value][], depth: number): void {
    put(marks.charAt(0));
    for (const [at, [key, item]] of entries.entries()) {
      put((at > 0 ? "," : "") + newline(depth + 1));
      if (typeof key === "string") put(stringText(key, escapeHtml) + (indent ? ": " : ":"));
      write(item, depth + 1);
    }
    put((entries.length > 0 ? newline(depth) : "") + marks.charAt(1));
  }

  function write(value: Value, depth: number, ordered = false): void {
    checkDepth(depth);
    if (value === undefined || value === null) put("null");
    else if (typeof value === "string") put(stringText(value, escapeHtml));
    else if (typeof value === "number") put(numberText(value));
    else if (typeof value !== "object") put(String(value));
    else if (value instanceof Uint8Array) put(`"${Buffer.from(value).toString("base64")}"`);
    else if (value instanceof Pointer) write(value.target, depth);
    else if (value instanceof TypedNumber) put(value.numeral.json);
    else if (value instanceof Struct) write(value.json(), depth, true);
    else if (value.isNil) put("null");
    else if (Array.isArray(value)) members("[]", [...value.entries()], depth);
    else members("{}", ordered ? [...value] : sortedEntries(value), depth);
  }

  write(root, 0);
  return text.toString();
}

/** Numbers become floats, as Go reads JSON, unless `integers` keeps the whole ones apart. */
export function fromJs(value: unknown, options: { integers?: boolean } = {}, depth = 0): Value {
  checkDepth(depth);
  if (value === undefined || value === null) return null;
  if (typeof value === "number")
    return options.integers && Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value === "string" || typeof value === "boolean" || typeof value === "bigint") return value;
  if (value instanceof Uint8Array) return value;
  if (value instanceof Numeral) return new TypedNumber(value);
  if (value instanceof Date) return GoTime.fromDate(value);
  if (Array.isArray(value)) return value.map((item) => fromJs(item, options, depth + 1));
  return new GoMap(Object.entries(value).map(([key, item]) => [key, fromJs(item, options, depth + 1)]));
}

/** The plain data that the value's JSON stands for. */
export function toJs(value: Value): unknown {
  if (value instanceof TypedNumber) return value.numeral;
  return typeof value === "string" ? value : parseExactJson(toJsonText(value));
}
