import { TextBuilder } from "../limits.ts";
import { formatValue } from "./format.ts";
import { toJsonText } from "./json.ts";
import { TypedNumber } from "./typed-number.ts";
import { checkDepth, compareText, GoMap, Pointer, Struct, type Value } from "./values.ts";

// The `yaml` package orders keys, quotes and folds differently, and outputs must not change on a move.

const foldColumn = 80;
const keyword =
  /^(|~|[yYnN]|[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF|[Nn]ull|NULL|[-+]?\.([Ii]nf|INF)|\.(nan|NaN|NAN))$/;
const numeric =
  /^[-+]?(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?|\d+(:[0-5]?\d)+(\.\d*)?)$/i;
const timestamp =
  /^\d{4}-\d\d?-\d\d?([Tt]\d\d?:\d\d?:\d\d?(\.\d+)?(Z|[-+]\d\d:\d\d)| \d\d?:\d\d?:\d\d?(\.\d+)?)?$/;
const special = /[^\n -~\u00a0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const indicator = /^(---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?]( |$))|:( |$)| #| $/;
const escapes = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((raw, at) => [raw, '0abtnvfre"\\NLP'[at]]),
);

function escaped(character: string): string {
  if (!special.test(character) && !escapes.has(character)) return character;
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  const [letter, length] = hex.length <= 2 ? ["x", 2] : hex.length <= 4 ? ["u", 4] : ["U", 8];
  return `\\${escapes.get(character) ?? letter + hex.padStart(length, "0")}`;
}

function inline(text: string): string {
  const number = text.replace(/(?!^)_/g, "");
  const isOverflow = /^[-+]?[\d.]+e/i.test(number) && !Number.isFinite(Number(number));
  const looksTyped = keyword.test(text) || timestamp.test(text) || (numeric.test(number) && !isOverflow);
  if (looksTyped || special.test(text) || text.includes("\n"))
    return `"${text.replace(/[^ -~]|["\\]/gu, escaped)}"`;
  return indicator.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function folded(text: string, start: number, margin: string): string {
  const isDouble = text[0] === '"';
  const breaks = isDouble ? /(?<!^"| ) (?!"$)/ : /(?<!^'| ) (?! |'$)/;
  let column = start;
  const words = text.split(breaks).map((word, at) => {
    let gap = at === 0 ? "" : " ";
    if (at > 0 && column > foldColumn) {
      gap = `\n${margin}${word[0] === " " ? "\\" : ""}`;
      column = -1;
    }
    column += gap.length + [...word].length;
    return gap + word;
  });
  return words.join("");
}

function stringText(text: string, column: number, margin: string): string {
  if (!text.includes("\n") || special.test(text) || / (\n|$)/.test(text))
    return folded(inline(text), column, margin);
  const keeps = text === "\n" || text.endsWith("\n\n") ? "+" : "";
  const header = `|${/^[ \n]/.test(text) ? "2" : ""}${text.endsWith("\n") ? keeps : "-"}`;
  return `${header}\n${text.replace(/\n$/, "").replace(/^(?=.)/gm, margin)}`;
}

/** Runs of digits compare as numbers, and letters come after everything else. */
function compareKeys(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  if (at === left.length || at === right.length) return left.length - right.length;
  const [leftLetter, rightLetter] = [left, right].map((key) => /\p{L}/u.test(key.charAt(at)));
  if (leftLetter !== rightLetter) return leftLetter ? 1 : -1;
  const lead = /[1-9]0*$/.test(left.slice(0, at)) ? "1" : "";
  const [a = "", b = ""] = [left, right].map((key) => lead + /^\d*/.exec(key.slice(at))?.[0]);
  return Number(a) - Number(b) || a.length - b.length || compareText(left, right);
}

function dataOf(value: Value): Value {
  if (value instanceof Pointer) return dataOf(value.target);
  if (value instanceof Struct && !(value instanceof TypedNumber)) return dataOf(value.json());
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  return (value instanceof GoMap || Array.isArray(value)) && value.isNil ? null : value;
}

function leafText(value: Value): string {
  if (value instanceof TypedNumber) return value.text();
  const text = toJsonText(value);
  if (typeof value !== "number") return text;
  return Number.isInteger(value) && value >= -(2 ** 63) && value < 2 ** 64
    ? String(value)
    : formatValue(value);
}

/** What Helm's `toYaml` writes: the value's JSON as YAML, without a final newline. */
export function toYamlText(root: Value): string {
  const text = new TextBuilder();

  /** `key` is that of the map entry whose value this is, and `indent` is where a nested block starts. */
  function write(given: Value, indent: number, depth: number, key?: string): void {
    checkDepth(depth);
    const value = dataOf(given);
    const isList = Array.isArray(value);
    const margin = " ".repeat(isList && key !== undefined ? indent - 2 : indent);
    const newline = (at: number): string => (at > 0 || key !== undefined ? `\n${margin}` : "");
    if (isList && value.length > 0) {
      for (const [at, item] of value.entries()) {
        text.write(`${newline(at)}- `);
        write(item, margin.length + 2, depth + 1);
      }
    } else if (value instanceof GoMap && value.size > 0) {
      for (const [at, name] of [...value.keys()].sort(compareKeys).entries()) {
        const written = inline(name);
        text.write(`${newline(at)}${written}:`);
        write(value.get(name), indent + 2, depth + 1, written);
      }
    } else {
      const column = indent + (key === undefined ? 0 : [...key].length);
      if (key !== undefined) text.write(" ");
      text.write(typeof value === "string" ? stringText(value, column, margin || "  ") : leafText(value));
    }
  }

  write(root, 0, 0);
  return text.toString();
}
