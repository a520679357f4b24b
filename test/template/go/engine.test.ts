import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { openClusters } from "../../../lib/cluster/clusters.ts";
import { loadTemplate } from "../../../lib/template/load.ts";
import { failure, inputs, save } from "../render.ts";
import cases from "./fixtures/kube-template/cases.json";

vi.mock("handlebars", () => {
  throw new Error("a Go template loaded Handlebars");
});

async function render(text, files = {}, changes = {}) {
  const template = await loadTemplate({ location: save("t.tmpl", text), ...files });
  return (await template.renderFile(inputs(changes))).result.toString();
}

const snapshot = fileURLToPath(new URL("fixtures/kube-template/cluster.json", import.meta.url));
const reader = openClusters({ main: { snapshot } }).reader(new AbortController().signal);

test.each(cases)("as kube-template renders $name", async ({ template, output, fails }) => {
  const rendering = render(template, {}, { reader, pool: undefined, vars: {}, allowSecrets: true });
  if (fails) await expect(rendering).rejects.toThrow(/t\.tmpl:\d+:\d+: /);
  else expect(await rendering).toBe(output);
});

test.each([
  ["a\n  {{ uper 1 }}", 't.tmpl:2:6: function "uper" not defined; did you mean "upper"?'],
  ["a\r\n{{if 1}}\r\nb", "t.tmpl:2:3: this if has no end"],
  ["\n\n{{print (index (list) 2)}}", "t.tmpl:3:10: error calling index: index out of range: 2"],
  ["{{upper 1}}", "t.tmpl:1:9: wrong type for value; expected string; got int"],
  ['{{define "r"}}{{if 1}}{{template "r"}}{{end}}{{end}}{{template "r"}}', "calls nest deeper than 1000"],
  [`{{${"(".repeat(9999)}`, "nests deeper than 500"],
  ["{{if 1}}".repeat(9999), "nests deeper than 500"],
  ["{{range 9999999999}}{{end}}", "over the limit of 100000"],
  ["{{$l := until 9999}}{{range $l}}{{range $l}}{{end}}{{end}}", "over the limit of 5000000"],
  [`{{range 99999}}${"x".repeat(9999)}{{end}}`, "the output is over the limit"],
  ['{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}', "the output is over the limit"],
  ["{{secrets}}", "needs allowSecrets"],
  ['{{env "HOME"}}', "not listed under env"],
])("fault %#", async (text, message) => {
  expect(await failure(render(text))).toContain(message);
});

test("an unread query holds the output", async () => {
  expect(await failure(render("{{events}}"))).toMatch(/^Held: t\.tmpl:1:3: paris: timed out/);
});

test.each(["constructor", "__proto__", "valueOf", "length", "goType"])("%s is out of reach", async (name) => {
  expect(await render(`{{(dict).${name}}} {{index (dict) "${name}"}}`)).toBe("<no value> <no value>");
  const pod = "(index pods 0)";
  for (const receiver of ["$", "(list)", '("a")', "now", pod, `${pod}.Spec`, `${pod}.CreationTimestamp`]) {
    expect(await failure(render(`{{${receiver}.${name}}}`))).toContain(`can't evaluate field ${name}`);
  }
  expect(await failure(render(`{{${name}}}`))).toContain("not defined");
});

test("Go partials are named templates, and helpers are functions", async () => {
  const partials = {
    row: save("row.tpl", '{{define "cell"}}<{{.}}>{{end}}{{twice .}}'),
    other: save("o.hbs", "{{#if a}}{{/if}}"),
  };
  const helpers = save("helpers.mjs", "export const twice = (n) => n * 2;");
  const text = '[[template "row" 2]] [[template "cell" eq (twice 1) 2]] {{x}}';
  expect(await render(text, { partials, helpers, delimiters: ["[[", "]]"] })).toBe("4 <true> {{x}}");
});

test("delimiters need the Go engine", async () => {
  const files = { engine: "handlebars", delimiters: ["[[", "]]"] };
  expect(await failure(render("", files))).toContain("only Go templates take delimiters");
});

test("slice takes a string, as without Sprig", async () => {
  expect(await render('{{slice "héllo" 1 3}} {{slice (list 1 2 3) 1}}')).toBe("é [2 3]");
});

test("no value changes the structure of a records template", async () => {
  const text = '- name: {{"a\\n- name: b"}}\n  ttl: {{60}}\n  values: {{list "x" "y"}}\n  note: n{{1}}\n';
  const template = await loadTemplate({ location: save("records.gotmpl", text) });
  expect((await template.renderData(inputs())).result).toEqual([
    { name: "a\n- name: b", ttl: 60, values: ["x", "y"], note: "n1" },
  ]);
});

test.each([
  [true, "<b>&lt;i&gt; &lt;i&gt;</b>"],
  [false, "<b><i> &lt;i&gt;</b>"],
])("where the output is markup (%s), values are escaped once", async (isMarkup, expected) => {
  expect(
    await render('<b>{{"<i>"}} {{"<i>" | html}}</b>', {}, { syntax: isMarkup ? "markup" : "lines" }),
  ).toBe(expected);
});
