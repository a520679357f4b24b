import fc from "fast-check";
import { expect, test } from "vitest";
import { failure, inputs, load, pool, renderData } from "./render.ts";

test.each([
  ["", []],
  ["# {{vars.port}}\n{{#each (range 0)}}- a{{/each}}\n", []],
  ["- a\n---\n- b\n---\n", ["a", "b"]],
  [
    '[{{vars.port}}, "{{vars.port}}", {{vars.port}}0, {{eq 1 1}}, {{lower "007"}}]',
    [8080, "8080", "80800", true, "007"],
  ],
  ["a: {{first (range 0)}}\nb: x{{first (range 0)}}", { a: null, b: "x" }],
  ["a: {{toJson pool.allIPs}}\nb: '{{toJson vars}}'", { a: pool.allIPs, b: '{"port":8080}' }],
  [
    "a:{{nindent (toYaml vars) 2}}\nb:\n{{indent (toYaml pool.allIPs) 2}}",
    { a: { port: 8080 }, b: pool.allIPs },
  ],
  ['[{{join (range 2) ", "}}]', ["0, 1"]],
  ["- &base { ttl: {{vars.port}} }\n- { <<: *base, a: 1 }", [{ ttl: 8080 }, { ttl: 8080, a: 1 }]],
])("%j", async (text, expected) => {
  expect(await renderData(text)).toEqual(expected);
});

test.each([
  ["- {{pool.name}}: a", "a key must be written out in the template, in the rendered line: - {{…}}: a"],
  [
    "- &k {{pool.name}}\n- *k : a",
    "a key must be written out in the template, in the rendered line: - *k : a",
  ],
  ["a: {{pool.name}}: b", "in the rendered line: a: {{…}}: b"],
])("refuses %j", async (text, message) => {
  expect(await failure(renderData(text))).toContain(message);
});

test("no text changes the structure", async () => {
  const template = await load(
    [
      "{{#with vars.text}}",
      "- plain: {{this}} # {{this}}",
      "  triple: a{{{this}}}{{this}}",
      "  flow: [{{this}}, '{{this}}', \"{{this}}\"]",
      "  json: {{toJson this}}",
      "  block: |-",
      "    {{this}}",
      "  {{> field}}",
      "{{/with}}",
    ].join("\n"),
    { field: "partial: {{this}}\n" },
  );
  const syntax = fc.constantFrom(
    "\n",
    "\r",
    "- ",
    ": ",
    "  ",
    '"',
    "'",
    "#",
    "[",
    "]",
    "{",
    "}",
    ",",
    "&a",
    "*a",
    "\n---\n",
    "$&",
    "\\",
    "1",
    "true",
    "null",
    "{{x}}",
  );
  const texts = fc.string({
    unit: fc.oneof(syntax, fc.string({ unit: "binary", minLength: 1, maxLength: 2 })),
    minLength: 1,
  });
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      const { result } = await template.renderData(inputs({ vars: { text }, syntax: "markup" }));
      expect(result).toEqual([
        {
          plain: text,
          triple: `a${text}${text}`,
          flow: [text, text, text],
          json: text,
          block: text,
          partial: text,
        },
      ]);
    }),
    { seed: 1, numRuns: 200 },
  );
});
