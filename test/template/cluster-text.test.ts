import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { clusterWith, object, outcome } from "./render.ts";

const helpers = `
export const same = (text) => text;
export const decode = (text) => decodeURIComponent(text);
export const noteOf = (object) => object.metadata.annotations.x;
export const stanza = (name) => "backend " + name + "\\n  mode http";
export const names = (objects) => objects.map(({ metadata }) => metadata.name).join("\\n") + "\\n.";`;

const encoded = (text) => Buffer.from(text).toString("base64");

/** In the scope of a Service whose annotation `x` has the text. So has the data of a ConfigMap and a Secret. */
function rendered(body: string, x: string, syntax = "lines", content = "other") {
  const annotations = { x, b64: encoded(x), json: JSON.stringify({ x }), url: encodeURIComponent(x) };
  const cluster = clusterWith({
    services: [
      object("Service", "first", { annotations: { x: "fine", b64: "", json: '{"x":""}', url: "" } }, {}),
      object("Service", "web", { annotations }, {}),
    ],
    configmaps: [object("ConfigMap", "map", {}, { data: { x: content } })],
    secrets: [object("Secret", "key", {}, { data: { x: encoded(content) } })],
  });
  const text = body.startsWith("go:")
    ? `go:{{range services}}{{if eq .Name "web"}}${body.slice(3).replaceAll("X", '(index .Annotations "x")')}{{end}}{{end}}`
    : `{{#each services}}{{#if (eq metadata.name "web")}}${body.replaceAll("X", '(annotation this "x")').replace(/\{\{\((.*?)\)\}\}/g, "{{$1}}")}{{/if}}{{/each}}`;
  return outcome(text, { ...cluster, syntax, vars: { lines: "a\nb", comma: "," } }, helpers);
}

const held = /^Held: t\.\w+:\d+:\d+: Service default\/web: its text would /;

describe("a line break", () => {
  test.each([
    "{{X}}",
    "{{metadata.annotations.x}}",
    "{{#each metadata.annotations}}{{this}}{{/each}}",
    "{{#with X as |a|}}{{a}}{{/with}}",
    "{{upper (trim X)}}",
    '{{concat "a\n" X}}',
    "{{indent X 2}}",
    '{{default X "none"}}',
    '{{join (array "a" X) "\n"}}',
    '{{join (values metadata.annotations) " "}}',
    '{{#each (pluck (services) "metadata.annotations.x")}}{{this}}{{/each}}',
    '{{#each (groupBy (services) "metadata.annotations.x")}}{{key}}{{/each}}',
    '{{#each (split X " ")}}{{this}}{{/each}}',
    "{{#each (dict X 1)}}{{@key}}{{/each}}",
    '{{regexReplace X "a" "b"}}',
    "{{base64Decode metadata.annotations.b64}}",
    "{{base64Decode (trim (base64Encode X))}}",
    '{{lookup (fromJson metadata.annotations.json) "x"}}',
    "{{#with (fromYaml metadata.annotations.json)}}{{x}}{{/with}}",
    '{{lookup (fromJson (toJson metadata.annotations)) "x"}}',
    '{{#*inline "p"}}{{value}}{{/inline}}{{> p value=X}}',
    '{{#*inline "p"}}{{this}}{{/inline}}{{> p X}}',
    "{{same X}}",
    "{{decode metadata.annotations.url}}",
    "{{noteOf this}}",
    "go:{{X}}",
    "go:{{.Annotations.x}}",
    "go:{{.Annotations}}",
    "go:{{.}}",
    "go:{{.GetAnnotations.x}}",
    "go:{{range $k, $v := .Annotations}}{{$v}}{{end}}",
    "go:{{$a := X}}{{with $a}}{{.}}{{end}}",
    'go:{{printf "%s %s\\n" .Name X}}',
    'go:{{printf "%v" .ObjectMeta}}',
    "go:{{X | squote}}",
    "go:{{X | nindent 2}}",
    'go:{{list X | join ""}}',
    'go:{{(dict "a" X).a}}',
    'go:{{$d := dict}}{{$_ := set $d "a" X}}{{get $d "a"}}',
    'go:{{$_ := set $.Vars "a" X}}{{$.Vars.a}}',
    "go:{{b64dec .Annotations.b64}}",
    "go:{{(fromJson .Annotations.json).x}}",
    'go:{{(urlParse (print "/" .Annotations.url)).path}}',
    'go:{{range resources "services"}}{{.Annotations.x}}{{end}}',
    "go:{{decode .Annotations.url}}",
    "go:{{noteOf .}}",
  ])("holds %j", async (body) => {
    expect(await rendered(body, "a\nserver evil 192.0.2.66:80")).toMatch(held);
    expect(await rendered(body, "harmless")).not.toMatch(/^(Held|Error)/);
  });

  test("holds text that no object has as it is", async () => {
    expect(await rendered("go:{{toStrings (list .Annotations) | first}}", "a\nb")).toMatch(
      /^Held: .*add a line/,
    );
  });

  test.each(["\r", "\v", "\f", "\x85", "\u2028"])("can be %j", async (mark) => {
    expect(await rendered("{{X}}", `a${mark}b`)).toMatch(held);
  });

  test.each([
    ['{{{annotation this "x"}}}', "a\nb"],
    ["{{quote X}}", '"a\\nb"'],
    ["{{shellQuote X}}", "'a\nb'"],
    ["{{toJson (array X) 1}}", '[\n "a\\nb"\n]'],
    ['{{concat (quote X) "\n" (quote X)}}', '"a\\nb"\n"a\\nb"'],
    ['{{replace X "\n" " "}}', "a b"],
    ['{{#each (split X "\n")}}<{{this}}>{{/each}}', "<a><b>"],
    ['{{join (pluck (services) "metadata.name") "\n"}}', "first\nweb"],
    ["{{@root.vars.lines}}", "a\nb"],
    ["{{stanza metadata.name}}", "backend web\n  mode http"],
    ["{{names (services)}}", "first\nweb\n."],
    ["go:{{X | raw}}", "a\nb"],
    ["go:{{X | quote}}", '"a\\nb"'],
    ['go:{{printf "%q\\n%q\\n" X X}}', '"a\\nb"\n"a\\nb"\n'],
    ['go:{{$l := list}}{{$l = append $l (printf "%s\\n" .Name)}}{{range $l}}{{.}}{{end}}', "web\n"],
    ['go:{{$.Timestamp.UTC.Format "2006\\n01"}}', "2030\n01"],
    ['go:{{toYaml (dict "a" X)}}', "a: |-\n  a\n  b"],
  ])("is the template's own, or quoted, in %j", async (body, expected) => {
    expect(await rendered(body, "a\nb")).toBe(expected);
  });

  test("is a tenant's although the template has the same text", async () => {
    expect(await rendered('{{join (array "a" "b") "\n"}}{{X}}', "\n")).toMatch(held);
    expect(await rendered('{{join (pluck (services) "metadata.annotations.x") "\n"}}', "\n")).toMatch(held);
    expect(await rendered('{{join (array "a" "b") "\n"}}', "\n")).toBe("a\nb");
    expect(await rendered("{{#each (configmaps)}}{{data.x}}{{/each}}{{X}}", "a\nb", "lines", "a\nb")).toMatch(
      held,
    );
  });

  test.each(["none", "markup"])("is no structure where the syntax is %s", async (syntax) => {
    expect(await rendered("{{X}}", "a\nb", syntax)).toBe("a\nb");
  });

  test("is a tenant's in a ConfigMap that an annotation spells out", async () => {
    const forged = JSON.stringify(object("ConfigMap", "map", {}, { data: { x: "a\nb" } }));
    expect(await rendered("{{#with (fromJson X)}}{{data.x}}{{/with}}", forged)).toMatch(
      /^Held: .*add a line/,
    );
  });
});

const ofMap = (body) => `{{#each (configmaps)}}${body}{{/each}}`;

test.each([
  ofMap("{{data.x}}"),
  ofMap("{{#each data}}{{trim this}}{{/each}}"),
  '{{join (pluck (configmaps) "data.x")}}',
  "{{#each (secrets)}}{{base64Decode data.x}}{{/each}}",
  "{{#each (secrets)}}{{#with (dict 'pem' (base64Decode data.x))}}{{pem}}{{/with}}{{/each}}",
  "go:{{range configmaps}}{{.Data.x}}{{end}}",
  'go:{{range configmaps}}{{index .Data "x" | trim}}{{end}}',
  "go:{{range secrets}}{{toString .Data.x}}{{end}}",
  'go:{{range secrets}}{{printf "%.0s%s" .Name .Data.x}}{{end}}',
  "go:{{range secrets}}{{.Data.x | toString | b64enc | b64dec}}{{end}}",
])("a ConfigMap's or Secret's content keeps its lines in %j", async (body) => {
  for (const syntax of ["lines", "config", "yaml"])
    expect(await rendered(body, "", syntax, "a: {};\nb: c")).toBe("a: {};\nb: c");
});

test.each([
  ["json", '{"note": "{{X}}" }', 'a", "admin": "yes'],
  ["json", '{"port": {{X}} }', '80, "admin": true'],
  ["json", '{"port": {{X}} }', '{"admin": true}'],
  ["json", '["{{X}}", "b"]', "a\\"],
  ["json", 'go:{{printf `{"note": "%s"}` X}}', 'a", "admin": "yes'],
  ["yaml", "note: {{X}}\n", "a\nadmin: yes"],
  ["yaml", '{ note: "{{X}}" }', 'a", admin: "yes'],
  ["yaml", "note: '{{X}}'\n", "a'\nadmin: 'yes"],
  ["yaml", "- {{X}}\n", "admin: yes"],
  ["yaml", "- {{X}}\n", "- a"],
  ["yaml", "a: [{{X}}]\n", "a, b"],
  ["yaml", "a: {{X}}\n", "[a]"],
  ["yaml", "a: {{X}}\n", "b #c"],
  ["yaml", "a: &a 1\nb: {{X}}\n", "*a"],
  ["yaml", "a: {{X}}\n", "!!binary b"],
  ["yaml", "a:\n{{X}}: 1\n", "  b"],
  ["yaml", "a: |\n  {{X}}\n", "b\nadmin: yes"],
  ["yaml", "# {{X}}\n", "b\nadmin: yes"],
  ["yaml", "a: 1\n{{X}}\n", "---"],
  ["yaml", "a: '{{toJson metadata.annotations}}'", "' # "],
  ["yaml", "go:a:\n  b: {{toYaml X}}\n", "c\nadmin: yes"],
  ["config", "server_name {{X}};", "a; location /x { root /etc"],
  ["config", 'add_header A "{{X}}";', 'a" always "'],
  ["config", "server a {{X}} check", "192.0.2.1:80 #"],
  ["config", "root {{X}};", "a\\"],
  ["config", "return 200 '{{toJson metadata.annotations}}';", "'; root /; #"],
  ["shell", "NAME={{X}}", "a; reboot"],
  ["shell", 'NAME="{{X}}"', "$(reboot)"],
  ["shell", "NAME={{quote X}}", "`reboot`"],
  ["csv", "web,{{X}}", "a,b"],
])("in %s, %j is held with %j", async (syntax, body, x) => {
  expect(await rendered(body, x, syntax)).toMatch(held);
});

test.each([
  ["json", '{"note": "{{X}}" }', "http://a/{b},[c]", '{"note": "http://a/{b},[c]" }'],
  ["json", '{"note": {{toJson X}} }', 'a", "b', '{"note": "a\\", \\"b" }'],
  ["json", 'go:{{printf `{"a": %q, "b": "%s"}` X .Name}}', 'a", "b', '{"a": "a\\", \\"b", "b": "web"}'],
  ["json", 'go:[{{$s := ""}}{{range list 1 2}}{{$s}}{{.}}{{$s = ","}}{{end}}]', ",", "[1,2]"],
  ["json", "[{{join (array 1 2) @root.vars.comma}}]", ",", "[1,2]"],
  ["json", `["{{join (array X X) '","'}}"]`, "::1", '["::1","::1"]'],
  ["yaml", "a: {{X}}\n", "http://b/c,d#e it's", "a: http://b/c,d#e it's\n"],
  ["yaml", "a: |{{nindent X 2}}\nb: 1", "c: d\n- e\n", "a: |\n  c: d\n  - e\n\nb: 1"],
  ["yaml", "a: {{toYaml X}}", "b: c", 'a: "b: c"'],
  ["yaml", "a:{{nindent (toYaml (dict 'b' X)) 2}}", "c: 'd'", `a:\n  b: "c: 'd'"`],
  ["yaml", "# {{X}}\n", "a: [b", "# a: [b\n"],
  ["config", 'add_header A "{{X}}";', "src 'self'; {#}", `add_header A "src 'self'; {#}";`],
  ["config", "# {{X}}\n", `it's "a"; }`, `# it's "a"; }\n`],
  ["config", "location ~ {{X}} {}", "\\.php$", "location ~ \\.php$ {}"],
  ["config", "a {{quote X}};", 'b"; c', 'a "b\\"; c";'],
  ["shell", "A={{shellQuote X}}", "it's $(b)\n", "A='it'\\''s $(b)\n'"],
  ["csv", 'a,"{{X}}"', "b,c", 'a,"b,c"'],
  ["lines", "{{X}}", `a; "b" {c} #`, `a; "b" {c} #`],
])("in %s, %j takes %j", async (syntax, body, x, expected) => {
  expect(await rendered(body, x, syntax)).toBe(expected);
});

test.each([
  ["json", '{"a": {{data.x}} }', '{"b": [1]}', true],
  ["json", "{{data.x}}", '{"b": [1]}', true],
  ["yaml", "a:{{nindent data.x 2}}", "b: c\nd: e", true],
  ["yaml", "a: |\n{{indent data.x 2}}", "b\nc", true],
  ["json", '{"a": "{{data.x}}" }', 'b", "admin": "yes', false],
  ["json", '{"a": {{data.x}} }', '1, "admin": true', false],
  ["yaml", "a: {{data.x}}", "b\nadmin: yes", false],
  ["yaml", "a: |\n  {{data.x}}", "b\nadmin: yes", false],
])("in %s, content in %j may be %j: %s", async (syntax, body, content, passes) => {
  const result = await rendered(ofMap(body), "", syntax, content);
  expect(/^Held: .*ConfigMap default\/map: its text/.test(result)).toBe(!passes);
  expect(result).not.toMatch(/^Error/);
});

const shapeOf = (data) =>
  typeof data === "object" && data !== null
    ? Object.entries(data).map(([key, value]) => [key, shapeOf(value)])
    : 0;

test.each([
  ["json", '{"a": "{{X}}", "b": ["{{X}}", {{quote X}}] }', JSON.parse],
  ["yaml", "a: {{X}}\nb: 1\n", parse],
  ["yaml", "a:\n  - x{{X}}\n  - [{{X}}, 1]\n", parse],
  ["yaml", "a: '{{X}}'\nb: { c: \"{{X}}\" }\n", parse],
  ["yaml", "a: |\n  x\n  {{X}}\nb: 1 # {{X}}\n", parse],
])("no text that passes gives a %s file another shape: %j", async (syntax, body, read) => {
  const shape = shapeOf(read(await rendered(body, "a", syntax)));
  const unit = fc.constantFrom(
    ..."\n\n\t\"\"''\\#,:[]{}&*!|>?- a",
    ": ",
    "- ",
    "\n  ",
    '","',
    '":"',
    "\n---\n",
  );
  let passed = 0;
  await fc.assert(
    fc.asyncProperty(fc.string({ unit, minLength: 1, maxLength: 6 }), async (x) => {
      const text = await rendered(body, x, syntax);
      if (held.test(text)) return;
      let data: unknown;
      try {
        data = read(text);
      } catch {
        // The check of the whole file refuses it.
        return;
      }
      passed++;
      expect(shapeOf(data)).toEqual(shape);
    }),
    {
      seed: Number(process.env.KUBECAST_TEST_SEED ?? 1),
      numRuns: Number(process.env.KUBECAST_TEST_RUNS ?? 300),
    },
  );
  expect(passed).toBeGreaterThan(10);
});
