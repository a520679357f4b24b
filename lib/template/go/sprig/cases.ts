import type { Functions } from "../values.ts";
import { ofText } from "./signature.ts";

// Go maps one character to one, whatever its neighbours: ß stays, and a last Σ becomes σ.
function upper(text: string): string {
  return text.replace(/[a-z]+|\P{ASCII}/gu, (part) => {
    const mapped = part.toUpperCase();
    return mapped.length === part.length ? mapped : part;
  });
}

function lower(text: string): string {
  return text.replace(/[A-Z]+|\P{ASCII}/gu, (part) => part.toLowerCase().slice(0, part.length));
}

function title(text: string): string {
  return text.replace(/(?<=^|\p{White_Space}|[^\w\P{ASCII}])\p{Ll}/gu, upper);
}

const connector = String.raw`[-_\p{White_Space}]`;
const ideograph = String.raw`\u3400-\u4d85\u4e00-\u9fcc\u{20000}-\u{2b81d}`;
const small = String.raw`[^\P{L}\p{Lu}${ideograph}]`;
const wordPatterns = {
  connector: `${connector}+`,
  punctuation: String.raw`\p{P}+`,
  capital: String.raw`\p{Lu}${small}+|\p{Lu}+(?!${small})`,
  small: `${small}+`,
  number: String.raw`\p{N}+`,
  other: String.raw`(?:[${ideograph}]|[^\p{L}\p{N}\p{P}\p{White_Space}])+`,
};
const wordKinds = Object.keys(wordPatterns);
const wordPattern = new RegExp(
  Object.values(wordPatterns)
    .map((each) => `(${each})`)
    .join("|"),
  "gu",
);
const connectors = new RegExp(connector, "gu");

/** A number stays with the word before it (`rack7_shelf`), unless small letters follow it (`retry_5times`). */
function delimited(text: string, joint: string): string {
  const words = [...text.matchAll(wordPattern)];
  const kinds = words.map((match) => wordKinds[match.indexOf(match[0], 1) - 1]);
  const separates = (kind?: string) => kind === undefined || kind === "connector" || kind === "punctuation";
  let result = "";
  let afterNumber = false;
  for (const [at, [word]] of words.entries()) {
    const kind = kinds[at];
    const continues: boolean = afterNumber && (kind === "small" || kind === "number");
    const isSuffix = kind === "number" && kinds[at + 1] !== "small";
    if (!continues && !isSuffix && !separates(kind) && !separates(kinds[at - 1])) result += joint;
    result += kind === "connector" ? word.replace(connectors, joint) : lower(word);
    afterNumber = continues || kind === "number";
  }
  return result;
}

const camelWord = new RegExp(String.raw`(${connector}*)([^-_\p{White_Space}]?)([^-_\p{White_Space}]*)`, "gu");

/** Drops one connector before each word but the first. */
function camelcase(text: string): string {
  return text.replace(camelWord, (all, gap: string, first: string, others: string, at: number) => {
    if (first === "") return at === 0 ? all + all.slice(-1) : all;
    return (at === 0 ? gap : gap.slice(0, -1)) + upper(first) + lower(others);
  });
}

export const caseFunctions: Functions = {
  upper: ofText(upper),
  lower: ofText(lower),
  title: ofText(title),
  untitle: ofText((text) => text.replace(/(?<=^|\p{White_Space})\P{White_Space}/gu, lower)),
  swapcase: ofText((text) =>
    text.replace(/(\p{Ll})|[\p{Lu}\p{Lt}]/gu, (letter, isSmall) => (isSmall ? upper(letter) : lower(letter))),
  ),
  snakecase: ofText((text) => delimited(text, "_")),
  kebabcase: ofText((text) => delimited(text, "-")),
  camelcase: ofText(camelcase),
};
