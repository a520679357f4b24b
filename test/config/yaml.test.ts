import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { parseYamlDocuments } from "../../lib/config/yaml/parse.ts";

test("gives each document that is not empty", () => {
  expect(parseYamlDocuments('a: 1\n---\n---\n{"b": [2]}\n', "f")).toEqual([{ a: 1 }, { b: [2] }]);
});

test("a bare CR ends a line, and so a comment", () => {
  expect(parseYamlDocuments("# why\ra: 1\rb: 2\r\n", "f")).toEqual([{ a: 1, b: 2 }]);
});

const nested = (depth: number, core: string) => "[".repeat(depth) + core + "]".repeat(depth);
const laughs = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`);

test.each([
  ["a tab", "a:\n\tb: 1", /^f:2:1: invalid YAML: Tabs/],
  ["an unquoted wildcard", "a: *.example.com", /^f:1:4: this alias has no anchor/],
  ["a JavaScript comment", '// why\n{\n"a": 1\n}', /starts with #/],
  ["a no-break space", "a:\u00a01\nb: 2", /no-break space/],
  ["a Markdown fence", "```yaml\na: 1\n```", /Markdown fence/],
  ["an unquoted placeholder", "name: {{name}}.example.com", /quote text that starts with/],
  ["a cycle", "a: &a [*a]", /^f:1:8: this alias is inside/],
  ["deep flow nesting", "[".repeat(1e6), /^f:1:\d+: nested more than 200/],
  ["deep block nesting", "- ".repeat(1e6), /^f:1:\d+: nested more than 200/],
  ["many aliases", `- &a 1\n${"- *a\n".repeat(20_001)}`, /^f:20002:3: more than 20000 aliases/],
  [
    "aliases that multiply",
    `k0: &a0 [x]\n${laughs.join("\n")}`,
    /^f:7:\d+: the aliases stand for more than 4 MiB/,
  ],
  [
    "a few aliases of much text",
    `- &a ${"x".repeat(2 ** 20)}\n${"- *a\n".repeat(5)}`,
    /^f:6:3: the aliases stand/,
  ],
  ["nesting by aliases", `- &a ${nested(150, "1")}\n- ${nested(150, "*a")}`, /^f:1:1: nested more than 200/],
  [
    "a repeated key early in a long list",
    `- a: 1\n- {b: 1, b: 2}\n${"- 1\n".repeat(5000)}`,
    /^f:2:10: this key appears twice/,
  ],
  [
    "bad syntax early in a long list",
    `items:\n- 1\n- a: b: c\n${"- 1\n".repeat(5000)}`,
    /^f:3:6: invalid YAML/,
  ],
])("refuses %s", (_, text, message) => {
  expect(() => parseYamlDocuments(text, "f")).toThrow(message);
});

const itemForms = [
  "- N",
  "-",
  "- [N, {a: b}]",
  "- - N\n  - - x",
  "- a: N # why\n  b:\n  - 1\n\n  # inside\n  c: 2",
  "# between\n\n- |+\n  - N\n  &x\n",
  '- "N\n  more"',
  "-\n  >-\n  N",
];
const longList = (margin = "") =>
  Array.from({ length: 2400 }, (_, n) => `${itemForms[n % itemForms.length]?.replace("N", String(n))}\n`)
    .join("")
    .replace(/^(?=.)/gm, margin);

test.each([
  ["alone", longList()],
  ["under keys", `a: [1]\nitems:\n${longList()}more:\n  inner:\n${longList("    ")}kind: List\n`],
  ["in two documents, with CRLF", `${longList()}---\n${longList()}`.replaceAll("\n", "\r\n")],
  ["around an anchor", `${longList()}- &a {b: 1}\n${longList()}- <<: *a\n`],
  ["after a directive", `%YAML 1.1\n---\n- yes\n${longList()}`],
])("reads long lists %s as the library does in one piece", (_, text) => {
  const expected = parseAllDocuments(text, { merge: true }).map((document) => document.toJS());
  expect(parseYamlDocuments(text, "f")).toEqual(expected);
});
