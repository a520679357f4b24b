import { checkMemory } from "../../util/memory.ts";
import { bytesOfText, isBinary, textOfBytes } from "../bytes.ts";
import { weights } from "../limits.ts";
import { formatMagnitude } from "./format-float.ts";

/** One directive of a format. */
export interface Spec {
  verb: string;
  plus?: boolean;
  minus?: boolean;
  sharp?: boolean;
  space?: boolean;
  zero?: boolean;
  /** `%+v` */
  fieldNames?: boolean;
  /** `%#v` */
  goSyntax?: boolean;
  width?: number;
  precision?: number;
}

const printable = /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]$/u;
const escapes = new Map([..."\x07\b\f\n\r\t\v\\"].map((raw, at) => [raw, `\\${"abfnrtv\\"[at]}`]));
const bases: Record<string, number> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 };

function escaped(character: string): string {
  if (isBinary(character)) return `\\x${bytesOfText(character).toString("hex")}`;
  const code = character.codePointAt(0) ?? 0;
  const [letter, length] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return escapes.get(character) ?? `\\${letter}${code.toString(16).padStart(length, "0")}`;
}

/** `strconv.Quote`. */
export function quote(text: string, asciiOnly = false, mark = '"'): string {
  const body = text.replace(/[^ -~]|["'\\]/gu, (character) => {
    if (character === '"' || character === "'") return character === mark ? `\\${mark}` : character;
    return character !== "\\" && !asciiOnly && printable.test(character) ? character : escaped(character);
  });
  return mark + body + mark;
}

export function pad(text: string, { width, minus, zero }: Spec): string {
  if (!width || text.length >= 2 * width) return text;
  const missing = Math.max(0, width - [...text].length);
  return minus ? text + " ".repeat(missing) : (zero ? "0" : " ").repeat(missing) + text;
}

function padWithSpaces(text: string, spec: Spec): string {
  return spec.width ? pad(text, { ...spec, zero: false }) : text;
}

function signOf(negative: boolean, { plus, space }: Spec): string {
  if (negative) return "-";
  if (plus) return "+";
  return space ? " " : "";
}

function runeOf(code: bigint): string {
  const valid = code >= 0n && code <= 0x10ffffn && (code < 0xd800n || code > 0xdfffn);
  return valid ? String.fromCodePoint(Number(code)) : "\ufffd";
}

function formatCodePoint(value: bigint, spec: Spec): string {
  const digits = BigInt.asUintN(64, value).toString(16).toUpperCase();
  const rune = runeOf(value);
  const shown = spec.sharp && rune.codePointAt(0) === Number(value) && printable.test(rune);
  const text = `U+${digits.padStart(Math.max(4, spec.precision ?? 0), "0")}${shown ? ` '${rune}'` : ""}`;
  return padWithSpaces(text, spec);
}

/** Like the others here, it gives undefined for a verb that does not suit the type. */
export function formatInteger(value: bigint, spec: Spec): string | undefined {
  const { verb, precision } = spec;
  if (verb === "c") return pad(runeOf(value), spec);
  if (verb === "q") return pad(quote(runeOf(value), spec.plus, "'"), spec);
  if (verb === "U") return formatCodePoint(value, spec);
  const base = bases[verb];
  if (!base) return undefined;
  if (precision === 0 && value === 0n) return padWithSpaces("", spec);
  const sign = signOf(value < 0n, spec);
  const length = precision ?? (spec.zero && !spec.minus ? (spec.width ?? 0) - sign.length : 0);
  let text = (value < 0n ? -value : value).toString(base).padStart(length, "0");
  if (spec.sharp && base === 8 && text[0] !== "0") text = `0${text}`;
  if (spec.sharp && (base === 2 || base === 16)) text = (base === 2 ? "0b" : "0x") + text;
  if (verb === "O") text = `0o${text}`;
  return padWithSpaces(sign + (verb === "X" ? text.toUpperCase() : text), spec);
}

/** The `#` flag keeps the point, and trailing zeros up to `significant` digits. */
function withPoint(text: string, significant: number): string {
  const end = text.search(text.startsWith("0x") ? /p/ : /e/);
  const number = end < 0 ? text : text.slice(0, end);
  const present = number === "0" ? 1 : number.replace(".", "").replace(/^0+/, "").length;
  const zeros = "0".repeat(Math.max(0, significant - present));
  return number + (number.includes(".") ? "" : ".") + zeros + text.slice(number.length);
}

export function formatNumber(value: number, spec: Spec): string | undefined {
  const { verb } = spec;
  if (!"vbeEfFgGxX".includes(verb)) return undefined;
  const sign = signOf(value < 0 || Object.is(value, -0), spec);
  if (Number.isNaN(value)) return padWithSpaces(`${sign}NaN`, spec);
  if (!Number.isFinite(value)) return padWithSpaces(`${sign || "+"}Inf`, spec);
  const form = verb === "v" ? "g" : verb.toLowerCase();
  const precision = spec.precision ?? (form === "e" || form === "f" ? 6 : undefined);
  let text = formatMagnitude(Math.abs(value), form, precision);
  if (spec.sharp && form !== "b") text = withPoint(text, form === "g" || verb === "x" ? (precision ?? 6) : 0);
  if ("EGX".includes(verb)) text = text.toUpperCase();
  if (spec.zero && !spec.minus) text = text.padStart((spec.width ?? 0) - sign.length, "0");
  return pad(sign + text, spec);
}

function formatHex(bytes: Uint8Array, spec: Spec): string {
  if (spec.space) checkMemory(weights.heavy * bytes.length);
  const hex = Buffer.from(bytes.subarray(0, spec.precision)).toString("hex");
  const prefix = spec.sharp && hex ? "0x" : "";
  const text = prefix + (spec.space ? hex.replace(/..(?!$)/g, `$& ${prefix}`) : hex);
  return pad(spec.verb === "X" ? text.toUpperCase() : text, spec);
}

export function formatText(value: string | Uint8Array, spec: Spec): string | undefined {
  const { verb, precision } = spec;
  if (verb === "x" || verb === "X")
    return formatHex(typeof value === "string" ? bytesOfText(value) : value, spec);
  if (!"vsq".includes(verb)) return undefined;
  let text = typeof value === "string" ? value : textOfBytes(value);
  if (precision !== undefined) text = [...text.slice(0, 2 * precision)].slice(0, precision).join("");
  if (verb !== "q" && !spec.goSyntax) return pad(text, spec);
  const raw = spec.sharp && !/[^\t -~\u0080-\uffff]|[`\ufeff]/.test(text);
  return pad(raw ? `\`${text}\`` : quote(text, spec.plus), spec);
}
