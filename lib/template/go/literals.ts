import { textOfBytes } from "../bytes.ts";
import { formatValue } from "./format.ts";
import { Struct, type Value } from "./values.ts";

/** An untyped constant: it takes the type of the parameter that it is given to. */
export interface NumberLiteral {
  text: string;
  /** Where no type is asked for. Undefined for an integer that only a uint64 holds. */
  value: Value;
  int?: bigint;
  float?: number;
}

/** Templates can write and print one, and no function computes with it. */
class Complex extends Struct {
  readonly goType = "complex128";
  readonly #text: string;

  constructor(real: number, imaginary: number) {
    super();
    this.#text = `(${formatValue(real)}${imaginary < 0 ? "" : "+"}${formatValue(imaginary)}i)`;
  }

  override fields = (): [string, Value][] => [["value", this.#text]];
  override text = () => this.#text;

  json(): Value {
    throw new Error("json: unsupported type: complex128");
  }
}

const integer = /^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/;
const decimal = /^(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/;
const hexadecimal = /^0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)$/;

/** In lower case, without its sign and underscores; empty if an underscore is not between digits. */
function digitsOf(text: string): string {
  const digits = text.toLowerCase().replace(/^[-+]/, "");
  const stray = digits.startsWith("0x") ? /(?<![\da-fx])_|_(?![\da-f])/ : /(?<![\dob])_|_(?!\d)/;
  return stray.test(digits) ? "" : digits.replaceAll("_", "");
}

function floatOf(text: string): number {
  const digits = digitsOf(text);
  let size = decimal.test(digits) ? Number(digits) : Number.NaN;
  const [, whole, fraction = "", exponent] = hexadecimal.exec(digits) ?? [];
  if (exponent) size = Number(`0x${whole}${fraction}`) * 2 ** (Number(exponent) - 4 * fraction.length);
  if (!Number.isFinite(size)) throw new Error(`illegal number syntax: ${text}`);
  return text.startsWith("-") ? -size : size;
}

function asInt64(value: bigint): bigint | undefined {
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

export function parseNumber(text: string): NumberLiteral {
  if (text.endsWith("i")) {
    const split = text.search(/(?<=[^eEpP])[-+]/);
    const real = split < 0 ? 0 : floatOf(text.slice(0, split));
    return { text, value: new Complex(real, floatOf(text.slice(Math.max(split, 0), -1))) };
  }
  const digits = digitsOf(text);
  if (integer.test(digits)) {
    const size = BigInt(digits.replace(/^0(?=\d)/, "0o"));
    const int = asInt64(text.startsWith("-") ? -size : size);
    if (int === undefined && (size >= 2n ** 64n || /^[-+]/.test(text))) {
      throw new Error(`integer overflow: ${text}`);
    }
    return { text, value: int, int, float: Number(int ?? size) };
  }
  if (!/[.ep]/.test(digits)) throw new Error(`illegal number syntax: ${text}`);
  const float = floatOf(text);
  return { text, value: float, float, int: Number.isInteger(float) ? asInt64(BigInt(float)) : undefined };
}

const escapes = /\\(?:x[\da-fA-F]{2}|[0-3][0-7]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)|[^\\]+/gs;
const controls = new Map(Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }));

/** A number is one byte. */
function piecesOf(quoted: string): (string | number)[] {
  return Array.from(quoted.slice(1, -1).matchAll(escapes), ([piece]) => {
    if (piece[0] !== "\\") return piece;
    const letter = piece.charAt(1);
    if (letter === "\\" || letter === quoted[0]) return letter;
    const control = controls.get(letter);
    if (control) return control;
    if (/\d/.test(letter) && piece.length > 2) return Number.parseInt(piece.slice(1), 8);
    const code = Number.parseInt(piece.slice(2), 16);
    if (!(code < 0xd800 || (code > 0xdfff && code <= 0x10ffff))) throw new Error(`invalid escape ${piece}`);
    return letter === "x" ? code : String.fromCodePoint(code);
  });
}

export function parseString(quoted: string): string {
  if (quoted.startsWith("`")) return quoted.slice(1, -1).replaceAll("\r", "");
  const bytes = piecesOf(quoted).map((piece) =>
    typeof piece === "string" ? Buffer.from(piece) : Buffer.of(piece),
  );
  return textOfBytes(Buffer.concat(bytes));
}

export function parseCharacter(text: string): NumberLiteral {
  const [piece, ...more] = piecesOf(text);
  if (piece === undefined || more.length > 0 || (typeof piece === "string" && [...piece].length > 1)) {
    throw new Error(`malformed character constant: ${text}`);
  }
  const code = typeof piece === "number" ? piece : (piece.codePointAt(0) ?? 0);
  return { text, value: BigInt(code), int: BigInt(code), float: code };
}
