import { randomBytes } from "node:crypto";

/** A number whose text a JavaScript number would not keep, such as `0640` or `9007199254740993`. */
export class Numeral extends Number {
  readonly text: string;

  constructor(text: string, value = Number(text)) {
    super(value);
    this.text = text;
  }

  override toString(): string {
    return this.text;
  }

  /** JSON has no number with a leading zero, so that one is text. */
  get json(): string {
    if (/^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(this.text)) return this.text;
    return JSON.stringify(/^0\d/.test(this.text) ? this.text : this.valueOf());
  }
}

/** Every digit of a whole number that is written out, however long. */
export function integerOf(value: unknown): bigint | undefined {
  if (typeof value === "bigint") return value;
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : undefined;
  const text = value instanceof Numeral ? value.text : value;
  return typeof text === "string" && /^([-+]?\d+|0x[\da-f]+|0o[0-7]+)$/i.test(text)
    ? BigInt(text)
    : undefined;
}

/** A float holds 15 digits for certain. Beyond them, only the text can be trusted. */
export function losesDigits(text: string, value = Number(text)): boolean {
  if (/^[-+]?\d+$/.test(text)) return !Number.isSafeInteger(value);
  const digits = (number: string) =>
    number
      .replace(/e.*/i, "")
      .replace(/\D/g, "")
      .replace(/^0+|(?<!0)0+$/g, "");
  return /^[-+]?[\d.]+(e|$)/i.test(text) && digits(text) !== digits(String(value));
}

let mark: string | undefined;
/** Stands before a number's text while it passes for a string. No input can hold it. */
const markOnce = (): string => (mark ??= randomBytes(12).toString("hex"));

const longNumber = /(?:^|[:,[])\s*-?\d[\d.]{15}/;
const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?/gis;

/** `JSON.parse`, with a `Numeral` for each number that it would round. */
export function parseExactJson(text: string): unknown {
  const data: unknown = JSON.parse(text);
  if (!longNumber.test(text)) return data;
  const prefix = markOnce();
  let rounded = false;
  const marked = text.replace(tokens, (token) => {
    if (token[0] === '"' || !losesDigits(token)) return token;
    rounded = true;
    return `"${prefix}${token}"`;
  });
  if (!rounded) return data;
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(prefix) ? new Numeral(value.slice(prefix.length)) : value,
  );
}

/** `JSON.stringify`, with each `Numeral` as it was written. */
export function toExactJson(data: unknown, indent?: number): string {
  const prefix = markOnce();
  const numerals: Numeral[] = [];
  const text = JSON.stringify(
    data,
    (_, value: unknown) => (value instanceof Numeral ? `${prefix}${numerals.push(value) - 1}` : value),
    indent,
  );
  if (numerals.length === 0) return text;
  return text.replace(new RegExp(`"${prefix}(\\d+)"`, "g"), (_, at) => (numerals[at] as Numeral).json);
}
