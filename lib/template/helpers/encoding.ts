import { createHash } from "node:crypto";
import { toYamlText } from "../../config/yaml/numerals.ts";
import { parseYamlDocuments } from "../../config/yaml/parse.ts";
import { parseExactJson, toExactJson } from "../../util/numeral.ts";
import { bytesOfText, isBinary, textOfBytes } from "../bytes.ts";
import { someText } from "../cluster-data.ts";
import { checkParsedSize } from "../limits.ts";
import { checkData, textOf, wholeNumberOf } from "../values.ts";
import { type Helper, type Helpers, pure } from "./helper.ts";
import { onText } from "./text.ts";

function hash(algorithm: string): Helper {
  return onText(1, 1, (text) => createHash(algorithm).update(bytesOfText(text)).digest("hex"));
}

/** `bytesEach` is what the writer takes for each value. */
function writable(value: unknown, bytesEach: number): unknown {
  const data = checkData(value ?? null, bytesEach);
  if (someText(data, isBinary))
    throw new Error("these bytes are not UTF-8 text; write them with base64Encode");
  return data;
}

function toYaml(value: unknown): string {
  // Quotes `no` and `1:30` too, which YAML 1.1 readers would not take as text.
  const options = { compat: "yaml-1.1", lineWidth: 0, aliasDuplicateObjects: false } as const;
  return toYamlText(writable(value, 600), options).replace(/\n$/, "");
}

function toJson(value: unknown, indent: unknown = 0): string {
  return toExactJson(writable(value, 100), wholeNumberOf(indent, 0, 10));
}

function urlEncode(text: string): string {
  const encoded = (bytes: string) => bytesOfText(bytes).toString("hex").toUpperCase().replace(/../g, "%$&");
  return text.replace(/[^\w.!~*'()-]+/g, encoded);
}

const decoder = (decode: (text: string) => unknown): Helper => ({
  ...onText(1, 1, decode),
  tracing: "decodes",
});

function parser(parse: (text: string) => unknown): Helper {
  return decoder((text) => {
    checkParsedSize(text);
    return parse(text);
  });
}

export const encodingHelpers: Helpers = {
  toJson: { ...pure(1, 2, toJson), role: "serialises", tracing: "json" },
  toYaml: { ...pure(1, 1, toYaml), role: "serialises", tracing: "quotes" },
  quote: { ...pure(1, 1, (value) => toJson(textOf(value))), tracing: "json" },
  shellQuote: { ...pure(1, 1, (value) => `'${textOf(value).replaceAll("'", "'\\''")}'`), tracing: "quotes" },
  fromJson: parser((text) => checkData(parseExactJson(text))),
  fromYaml: parser((text) => parseYamlDocuments(text, "its argument", "as typed")[0]),
  base64Encode: onText(1, 1, (text) => bytesOfText(text).toString("base64")),
  // Unlike Buffer, atob refuses text that is not base64.
  base64Decode: decoder((text) => textOfBytes(Buffer.from(atob(text), "latin1"))),
  urlEncode: onText(1, 1, urlEncode),
  sha256: hash("sha256"),
  sha1: hash("sha1"),
  md5: hash("md5"),
};
