import Handlebars from "handlebars";
import { describe, expect, test } from "vitest";
import { failure, pool, render } from "./render.ts";

const vars = {
  port: 8080,
  html: "<a href='x'>&",
  zero: 0,
  off: false,
  none: [],
  map: { b: 1, a: 2 },
  which: "row",
};
const partials = {
  row: "{{name}}\n{{ip}}\n",
  frame: "[{{> @partial-block}}]",
  tagged: "{{tag}}{{#if extra}}!{{/if}}",
};

describe("gives what stock Handlebars gives", () => {
  test.each([
    "{{#each pool.nodes}}\n  {{@index}} {{name}} {{@first}} {{@last}} {{@root.vars.port}} {{../vars.port}}\n{{/each}}\n",
    "{{#each pool.nodes as |n i|}}{{#each n.ips as |ip|}}{{i}}{{n.name}}{{ip}}{{@../index}}{{../name}}{{this}}{{/each}}{{/each}}",
    "{{#each vars.map}}{{@key}}={{.}} {{/each}}{{#each vars.none}}x{{else}}none {{vars.port}}{{/each}}",
    "{{#if vars.off}}a{{else if vars.zero}}b{{else}}c{{/if}}{{#unless vars.none}}d{{/unless}}",
    "{{#if vars.zero includeZero=true}}a{{/if}}{{vars.zero}} {{vars.off}} {{pool.nodes.length}} {{pool.nodes.[1].name}}",
    "{{#with pool as |p|}}{{name}} {{p.name}} {{nodes.length}} {{./name}} {{this.name}}{{/with}}",
    "a  {{~vars.port~}}  b {{! note }}\n{{!-- x --}}\n\n\\{{kept}} {{~#if vars.port~}} c {{~/if}}\n",
    "{{vars.html}} {{{vars.html}}} {{&vars.html}}",
    "{{#pool.nodes}}{{name}}{{/pool.nodes}}{{^vars.none}}none{{/vars.none}}{{#pool}}{{name}}{{/pool}}",
    "{{#each pool.nodes}}\n  {{> row}}\n{{/each}}\n{{> row pool.nodes.[0]}}",
    '{{#> frame}}{{vars.port}}{{/frame}}{{#> absent}}fallback{{/absent}}{{> tagged tag="t"}}{{> tagged tag=1 extra=true}}',
    '{{#*inline "own"}}<{{name}}>{{/inline}}{{#each pool.nodes}}{{> own}}{{/each}}',
    '{{> (lookup vars "which") pool.nodes.[1]}}{{lookup vars.map "a"}}',
  ])("%j", async (text) => {
    const stock = Handlebars.compile(text)({ vars, pool }, { partials: partials as never });
    expect(await render(text, { vars, syntax: "markup" }, partials)).toBe(stock);
  });
});

test.each([
  ["{{timestamp}} {{vars.html}}", "2030-01-02T03:04:05.000Z <a href='x'>&"],
  [
    "{{#each pods}}{{metadata.name}}={{status.podIP}}{{metadata.labels.tier}}{{metadata.annotations.a}} {{/each}}",
    "web-1=10.1.0.10 web-2= ",
  ],
  ["{{#if vars.tls.cert}}a{{/if}}{{default vars.other 1}}{{#if (or vars.a (not vars.b))}}b{{/if}}", "1b"],
  ["{{#each endpointslices}}{{length endpoints}}{{/each}}", "021"],
  ["{{#each serviceaccounts}}{{#each secrets}}x{{else}}none{{/each}}{{/each}}", "none"],
  ["{{#with pool}}{{length nodes}} {{length (nodes)}}{{/with}}", "3 1"],
  ["{{#eq vars.port 8080}}{{vars.port}}{{else}}no{{/eq}}", "8080"],
  ["{{{{raw}}}}{{kept}}{{{{/raw}}}}", "{{kept}}"],
  [
    '{{lookup vars "constructor"}}{{#each pods}}{{metadata.labels.constructor}}{{metadata.labels.__proto__}}{{/each}}',
    "",
  ],
  ["\uFEFF{{#if vars.port}}\r\na\r\n{{/if}}\r\n", "a\n"],
  ["{{#if vars.port}}\ra\r{{/if}}\r", "a\n"],
])("%j", async (text, expected) => {
  expect(await render(text, { vars })).toBe(expected);
});

test.each([
  ["\n{{#each pool.nodez}}{{/each}}", '2:9: unknown name "nodez" in pool.nodez; did you mean "nodes"?'],
  ["{{#if pool.nodez}}{{/if}}", '1:7: unknown name "nodez" in pool.nodez; did you mean "nodes"?'],
  ["{{vars.prot}}", '1:3: unknown name "prot" in vars.prot; did you mean "port"?'],
  ["{{add vars.prot 1}}", '1:7: unknown name "prot" in vars.prot; did you mean "port"?'],
  ["{{#each pool.nodes}}{{nmae}}{{/each}}", '1:23: unknown name "nmae"; did you mean "name"?'],
  ["{{#each podz}}{{/each}}", '1:9: unknown name "podz"; did you mean "pods"?'],
  ["{{#if false}}{{podz 1}}{{/if}}", '1:14: unknown helper "podz"; did you mean "pods"?'],
  [
    "{{#each pods}}{{stauts.podIP}}{{/each}}",
    '1:17: unknown name "stauts" in stauts.podIP; did you mean "status"?',
  ],
  ["{{#each pods}}{{name}}{{/each}}", '1:17: unknown name "name"; did you mean "metadata.name"?'],
  [
    "{{#each pods}}{{#with metadata}}{{lables}}{{/with}}{{/each}}",
    '1:35: unknown name "lables"; did you mean "labels"?',
  ],
  [
    "{{#each pods}}{{#with status}}{{vars.port}}{{/with}}{{/each}}",
    '1:33: unknown name "vars" inside this block; did you mean "@root.vars.port"?',
  ],
  ["{{#each pool.allIPs}}{{ip}}{{/each}}", '1:24: unknown name "ip": the text "192.0.2.1" has no such field'],
  ['{{pluck pool.nodes "nmae"}}', '1:1: pluck: unknown name "nmae"; did you mean "name"?'],
  ["{{@indx}}", '1:3: unknown name "@indx"; did you mean "index"?'],
  ["{{../vars}}", "1:3: ../vars goes above the outermost context"],
  ["{{vars.constructor}}", '1:3: unknown name "constructor" in vars.constructor; use one of port'],
  ["{{vars}}", "1:1: an object cannot be written as text; pick a field, or use toJson"],
  ["{{pool.nodes}}", "1:1: a list cannot be written as text; use join, toJson or #each"],
  ["{{#each vars.port}}{{/each}}", "1:1: #each takes a list or an object, got 8080"],
  ["{{upper 1 2}}", "1:1: upper takes 1 argument, got 2"],
  ["{{> rwo}}", '1:1: unknown partial "rwo"; did you mean "row"?'],
  ['{{> (concat "constructor")}}', '1:1: unknown partial "constructor"; use one of row, frame, tagged'],
  [
    '{{matches "a" timestamp}}',
    "1:1: matches takes its pattern in quotes or from vars, never from a cluster",
  ],
  ["\n{{#if 1}}{{/each}}", "2: if doesn't match each - 2:3"],
  ["{{div 1 0}}", "1:1: div: the result is not a number; is the divisor 0?"],
  ["{{range 100001}}", "1:1: range: 100001 numbers are over the limit of 100000; ask for fewer"],
  [
    '{{#*inline "a"}}{{> a}}{{/inline}}{{> a}}',
    "1:17: partials nest deeper than 32; give the recursion an end",
  ],
  [
    `{{#each (range 100000)}}${"x".repeat(1000)}{{/each}}`,
    "1:1: the output is over the limit of 67108864 characters; print less, or split it in two",
  ],
])("refuses %#", async (text, expected) => {
  expect(await failure(render(text, {}, partials))).toBe(`Error: t.hbs:${expected}`);
});

test("a pool that the output does not name is a mistake, but can be tested", async () => {
  expect(await failure(render("{{pool.nodes}}", { pool: undefined }))).toContain("this template has no pool");
  expect(await render("{{#if pool}}a{{else}}b{{/if}}", { pool: undefined })).toBe("b");
});

test("a mistake in a partial names the partial's file", async () => {
  expect(await failure(render("{{> p weight=1}}", {}, { p: "\n{{wieght}}" }))).toBe(
    'Error: p.hbs:2:3: unknown name "wieght"; did you mean "weight"?',
  );
});

test.each([
  ["blocks", (n: number) => `${"{{#if 1}}".repeat(n)}X${"{{/if}}".repeat(n)}`],
  ["parentheses", (n: number) => `{{upper ${"(upper ".repeat(n)}"x"${")".repeat(n)}}}`],
  ["else if", (n: number) => `{{#if 0}}${"{{else if 0}}".repeat(n - 1)}{{else}}X{{/if}}`],
])("%s nest 200 deep and no deeper", async (_, nested) => {
  expect(await render(nested(200).repeat(2))).toBe("XX");
  expect(await failure(render(`{{{{raw}}}}{{{{/raw}}}}\n${nested(201)}`))).toContain(
    "t.hbs:2: nests deeper than 200",
  );
});
