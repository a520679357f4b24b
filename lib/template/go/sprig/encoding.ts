import { createHash } from "node:crypto";
import { base32 as rfc4648 } from "@scure/base";
import adler32 from "adler-32";
import { parseExactJson } from "../../../util/numeral.ts";
import { bytesOfText, textOfBytes } from "../../bytes.ts";
import { checkParsedSize } from "../../limits.ts";
import type { Run } from "../../run.ts";
import { fromJs, type JsonOptions, toJsonText, UnsupportedValue } from "../json.ts";
import type { Functions, GoFunction, Value } from "../values.ts";
import { toYamlText } from "../yaml.ts";
import { orElse } from "./conversion.ts";
import { ofText } from "./signature.ts";

interface Alphabet {
  name: string;
  letters: string;
  /** Letters in a padded group. */
  group: number;
  /** Counts of letters that padding may not follow. */
  badCounts: number[];
  decode(text: string): Uint8Array;
}

const base32: Alphabet = {
  name: "base32",
  letters: "A-Z2-7",
  group: 8,
  badCounts: [0, 1, 3, 6],
  // Go ignores spare bits that are set, which the library refuses before padding. So the padding is read as zeros.
  decode: (text) => rfc4648.decode(text.replaceAll("=", "A")).subarray(0, (text.search(/=|$/) * 5) / 8),
};
const base64: Alphabet = {
  name: "base64",
  letters: "A-Za-z0-9+/",
  group: 4,
  badCounts: [0, 1],
  decode: (text) => Buffer.from(text, "base64"),
};

function firstFault(text: string, { letters, group, badCounts }: Alphabet): number | undefined {
  const end = text.search(new RegExp(`[^${letters}]|$`));
  const count = end % group;
  if (end === text.length) return count === 0 ? undefined : end - count;
  if (text[end] !== "=" || badCounts.includes(count)) return end;
  const groupEnd = end - count + group;
  if (text.length < groupEnd) return text.length;
  if (/[^=]/.test(text.slice(end, groupEnd))) return end;
  return text.length > groupEnd ? groupEnd : undefined;
}

/** Sprig gives the error's text in place of a result. */
function decode(given: string, alphabet: Alphabet): string {
  const text = given.replace(/[\r\n]/g, "");
  const fault = firstFault(text, alphabet);
  if (fault !== undefined) return `illegal ${alphabet.name} data at input byte ${fault}`;
  return textOfBytes(alphabet.decode(text));
}

/** Go rounds a long number to a float. Only a drop-in does the same. */
function fromJson(lenient: boolean): GoFunction {
  return {
    parameters: ["string"],
    call(run: Run, text: string) {
      checkParsedSize(text);
      const data: unknown = orElse(
        () => (run.inputs.dropIn ? JSON.parse(text) : parseExactJson(text)),
        undefined,
      );
      // The parser's own message would quote the text, which may be a Secret's.
      if (data === undefined && !lenient) throw new Error("the text is not valid JSON");
      return fromJs(data);
    },
  };
}

function hash(algorithm: string): GoFunction {
  return ofText((text) => createHash(algorithm).update(bytesOfText(text)).digest("hex"));
}

/** A lenient function hides only what Go's does, never a limit. */
function serialiser(write: (value: Value) => string, lenient = false): GoFunction {
  return {
    parameters: ["any"],
    call(_run, value: Value) {
      try {
        return write(value);
      } catch (error) {
        if (lenient && error instanceof UnsupportedValue) return "";
        throw error;
      }
    },
  };
}

function json(options: JsonOptions, lenient = false): GoFunction {
  return serialiser((value) => toJsonText(value, options), lenient);
}

export const encodingFunctions: Functions = {
  toJson: json({}, true),
  mustToJson: json({}),
  toPrettyJson: json({ indent: "  " }, true),
  mustToPrettyJson: json({ indent: "  " }),
  toRawJson: json({ escapeHtml: false }),
  mustToRawJson: json({ escapeHtml: false }),
  fromJson: fromJson(true),
  mustFromJson: fromJson(false),
  toYaml: serialiser(toYamlText, true),
  b64enc: ofText((text) => bytesOfText(text).toString("base64")),
  b64dec: ofText((text) => decode(text, base64)),
  b32enc: ofText((text) => rfc4648.encode(bytesOfText(text))),
  b32dec: ofText((text) => decode(text, base32)),
  sha1sum: hash("sha1"),
  sha256sum: hash("sha256"),
  sha512sum: hash("sha512"),
  adler32sum: ofText((text) => String(adler32.buf(bytesOfText(text)) >>> 0)),
};
