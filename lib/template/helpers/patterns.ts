// JavaScript's own matcher backtracks, so a tenant's text can keep it busy for years. RE2 takes linear time.
import type { RE2JS } from "re2js";

type Pattern = Pick<RegExp, "exec" | "lastIndex">;

let re2: typeof RE2JS | undefined;

/** It takes as long to load as the rest of the engine, so only a template with a pattern loads it. */
export async function loadPatterns(): Promise<void> {
  re2 ??= (await import("re2js")).RE2JS;
}

const spaces = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const outsideClasses: Record<string, string> = {
  ".": String.raw`[^\n\r\x{2028}\x{2029}]`,
  "\\s": `[${spaces}]`,
  "\\S": `[^${spaces}]`,
  "\\b": "\\b",
  "\\B": "\\B",
  "[\\s\\S]": "(?s:.)",
  "[^]": "(?s:.)",
};

function sharedEscape(token: string): string {
  if (/^\\u(?!d[89a-f])[\da-f]{4}$/i.test(token)) return `\\x{${token.slice(2)}}`;
  if (/^\\([dDwWfnrtv]|x[\da-fA-F]{2}|[^\da-zA-Z])$/.test(token)) return token;
  throw new Error("RE2 reads this escape otherwise");
}

/** The same pattern in RE2's syntax. Throws where there is none. */
function translated(pattern: string): string {
  const inClass = (token: string) => (token === "[" ? "\\[" : token === "\\s" ? spaces : sharedEscape(token));
  return pattern.replace(/\\u\w{4}|\\x\w\w|\\.|\[(?:\\.|[^\]\\])*\]|\./gs, (token) => {
    if (token === "[]") throw new Error("RE2 has no empty class");
    const translate = () => `[${token.slice(1).replace(/\\u\w{4}|\\x\w\w|\\.|\[/gs, inClass)}`;
    return outsideClasses[token] ?? (token[0] === "[" ? translate() : sharedEscape(token));
  });
}

class Linear implements Pattern {
  lastIndex = 0;
  readonly #compiled: RE2JS;

  constructor(compiled: RE2JS) {
    this.#compiled = compiled;
  }

  exec(text: string): RegExpExecArray | null {
    const matcher = this.#compiled.matcher(text);
    if (this.lastIndex > text.length || !matcher.find(this.lastIndex)) return null;
    this.lastIndex = matcher.end();
    const length = this.#compiled.groupCount() + 1;
    const found = Array.from({ length }, (_, group) => matcher.group(group) ?? undefined);
    const named = Object.entries(this.#compiled.namedGroups()).map(([name, at]) => [name, found[Number(at)]]);
    const groups = named.length > 0 ? Object.fromEntries(named) : undefined;
    return Object.assign(found, { index: matcher.start(), input: text, groups }) as RegExpExecArray;
  }
}

const mostCached = 100;
const cache = new Map<string, Pattern>();

function compile(pattern: string): Pattern {
  const native = new RegExp(pattern, "g");
  try {
    return new Linear((re2 as typeof RE2JS).compile(translated(pattern)));
  } catch {
    // Lookaround and back references need backtracking. The render's time limit bounds it.
    return native;
  }
}

function patternOf(source: string): Pattern {
  const pattern = cache.get(source) ?? compile(source);
  if (cache.size >= mostCached) cache.clear();
  cache.set(source, pattern);
  pattern.lastIndex = 0;
  return pattern;
}

export function firstMatch(text: string, pattern: string): RegExpExecArray | null {
  return patternOf(pattern).exec(text);
}

/** `onMatch` is told of each match before any text is built. */
export function replaceMatches(text: string, source: string, to: string, onMatch: () => void): string {
  const pattern = patternOf(source);
  // Enough of a global `RegExp` for the built-in `replace`, which knows what `$1` and its kin mean.
  const counting = {
    flags: "gu",
    global: true,
    unicode: true,
    lastIndex: 0,
    exec(subject: string) {
      pattern.lastIndex = this.lastIndex;
      const match = pattern.exec(subject);
      this.lastIndex = pattern.lastIndex;
      if (match) onMatch();
      return match;
    },
  };
  return Reflect.apply(RegExp.prototype[Symbol.replace], counting, [text, to]);
}
