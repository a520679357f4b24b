import { bytesOfText } from "../bytes.ts";
import { formatValue, sprint } from "./format.ts";
import { indirect, type Value } from "./values.ts";

function printable(value: Value): Value {
  return indirect(value) ?? "<no value>";
}

/** What an action writes for a value. */
export function printed(value: Value): string {
  return formatValue(printable(value));
}

function hex(code: number, digits: number): string {
  return code.toString(16).toUpperCase().padStart(digits, "0");
}

const entities: Record<string, string> = {
  "\0": "\uFFFD",
  '"': "&#34;",
  "'": "&#39;",
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
};

export function escapeHtml(values: Value[]): string {
  return sprint(values.map(printable)).replace(/[\0"'&<>]/g, (character) => entities[character] ?? character);
}

export function escapeJs(values: Value[]): string {
  return sprint(values.map(printable))
    .replace(/[\\'"]/g, "\\$&")
    .replace(
      /[<>&=]|[^\p{L}\p{M}\p{N}\p{P}\p{S} \x7f]/gu,
      (found) => `\\u${hex(found.codePointAt(0) ?? 0, 4)}`,
    );
}

export function escapeQuery(values: Value[]): string {
  return sprint(values.map(printable)).replace(/[^\w.~-]/gu, (character) =>
    character === " " ? "+" : Array.from(bytesOfText(character), (byte) => `%${hex(byte, 2)}`).join(""),
  );
}
