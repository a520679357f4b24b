import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { builtInResources } from "../../lib/cluster/built-in.ts";
import { apiVersionOf } from "../../lib/cluster/resources.ts";
import { fieldsOf, typeOfKind } from "../../lib/template/api-types.ts";
import { clusterWith, failure, object, objects, outcome, render } from "./render.ts";

afterEach(() => vi.unstubAllEnvs());

const rules = [{ host: "h", http: { paths: [{ backend: { service: { name: "web" } } }] } }];
const cluster = clusterWith({
  ingresses: [object("Ingress", "in", {}, { spec: { rules } }, "networking.k8s.io/v1")],
  widgets: [object("Widget", "w", {}, { spec: { size: 1 } }, "example.com/v1")],
});
const inPods = (body) => `{{#each pods}}${body}{{/each}}`;
const inIngress = (body) => `go:{{range resources "ingresses"}}${body}{{end}}`;

test("the table of fields is that of the client's models, and has each built-in kind", () => {
  const generated = execFileSync(process.execPath, ["infra/api-types.mjs"], { encoding: "utf8" });
  expect(JSON.parse(readFileSync("lib/template/api-types.json", "utf8"))).toEqual(JSON.parse(generated));
  for (const resource of builtInResources)
    expect(
      fieldsOf(typeOfKind({ ...resource, apiVersion: apiVersionOf(resource) })),
      resource.kind,
    ).toContain("metadata");
});

test.each([
  [inPods("\n{{status.podIp}}"), 't.hbs:2:3: unknown name "podIp" in status.podIp; did you mean "podIP"?'],
  [inPods("{{#if status.podIp}}{{/if}}"), 'did you mean "podIP"?'],
  [inPods('{{default status.podIp "x"}}'), 'did you mean "podIP"?'],
  [inPods("{{#with status}}{{podIp}}{{/with}}"), 'did you mean "podIP"?'],
  [inPods("{{#with status as |s|}}{{s.podIp}}{{/with}}"), 'did you mean "podIP"?'],
  [inPods('{{lookup status "podIp"}}'), 'did you mean "podIP"?'],
  [inPods('{{#with (lookup this "status")}}{{podIp}}{{/with}}'), 'did you mean "podIP"?'],
  [inPods("{{spec.affinity.nodeAfinity}}"), 'did you mean "nodeAffinity"?'],
  [inPods("{{spec.containers.[0].ports.[0].containerport}}"), 'did you mean "containerPort"?'],
  [inPods("{{spec.containers.image}}"), "is a list; use #each"],
  [inPods("{{metadata.labels.app.kubernetes.io/name}}"), "put a key with dots in brackets"],
  [inPods('{{#each (sortBy status.conditions "type")}}{{staus}}{{/each}}'), 'did you mean "status"?'],
  [inPods('{{label status "app"}}'), 'unknown name "labels"'],
  ['{{#each (flatten (pluck services "spec.ports"))}}{{nodeport}}{{/each}}', 'did you mean "nodePort"?'],
  ['{{join (pluck pods "status.podIp")}}', 'did you mean "podIP"?'],
  ['{{length (where pods "status.phaze" "Running")}}', 'did you mean "phase"?'],
  [
    "{{#each ingresses}}{{#each spec.rules}}{{#each http.paths}}{{backend.service.nmae}}{{/each}}{{/each}}{{/each}}",
    '"name"?',
  ],
  ['{{#each (list "widgets")}}{{metadata.nmae}}{{/each}}', 'did you mean "name"?'],
  ['{{#each pool.nodes}}{{annotation this "a"}}{{/each}}', 'unknown name "annotations"'],
  ["{{#each secrets}}{{tpye}}{{/each}}", 'did you mean "type"?'],
  ["go:{{range pods}}\n{{.Status.PodIp}}{{end}}", /t.tmpl:2:3: .*PodIp.*did you mean "PodIP"\?/],
  ["go:{{.Vars.prot}}", 't.tmpl:1:3: unknown name "prot" in .Vars; did you mean "port"?'],
  ['go:{{index .Vars "prot"}}', 'did you mean "port"?'],
  ["go:{{$v := .Vars}}{{with $v}}{{.prot}}{{end}}", 'did you mean "port"?'],
  ["go:{{$p := .Vars.prot}}{{add $p 1}}", 'did you mean "port"?'],
  ["go:{{.Vars.prot | upper}}", 'did you mean "port"?'],
  ["go:{{range .Vars.ports}}{{end}}", 'did you mean "port"?'],
  ["go:{{if eq .Vars.prot 80}}{{end}}", 'did you mean "port"?'],
  ["go:{{.Vars.a | default .Vars.prot}}", 'did you mean "port"?'],
  ["go:{{if .Nodez}}{{end}}", 'did you mean "Nodes"?'],
  ['go:{{define "x"}}{{.Name}}{{end}}{{template "x"}}', "give the template a context"],
  [inIngress("{{.spec.rulez}}"), 'did you mean "rules"?'],
  [inIngress("{{.Spec.Rulez}}"), 'did you mean "rules"?'],
  [inIngress("{{.spec.TLS}}"), 'did you mean "tls"?'],
  [inIngress("{{.Status.LoadBalancer.Ingres}}"), 'did you mean "ingress"?'],
  [inIngress("{{(index .spec.rules 0).hots}}"), 'did you mean "host"?'],
  [inIngress('{{index .spec "rulez"}}'), 'did you mean "rules"?'],
  ['go:{{range resources "widgets"}}{{.metadata.nmae}}{{end}}', 'did you mean "name"?'],
])("%j is a typo", async (text, message) => {
  const said = await outcome(text, cluster);
  expect(said).toMatch(/^Error: t\.\w+:\d+:\d+: /);
  expect(said).toMatch(message);
});

test.each([
  [
    inPods(
      "[{{status.hostIP}}{{spec.affinity.nodeAffinity}}{{metadata.labels.any}}{{spec.containers.[3].name}}]",
    ),
    "[][]",
  ],
  ['{{#each (list "widgets")}}{{spec.size}}{{spec.any.thing}}{{status.x}}{{/each}}', "1"],
  [inPods('{{#if (contains status "later")}}{{status.later}}{{/if}}.'), ".."],
  [
    "go:{{.Vars.a | default 1}}{{if .Vars.b.c}}x{{end}}{{with .Vars.d}}x{{end}}{{or .Vars.e 2}}{{not .Vars.f}}",
    "12true",
  ],
  [
    "go:{{$a := .Vars.a}}{{if $a}}{{$a}}{{end}}{{coalesce .Vars.b 1}}{{ternary .Vars.c 2 (not (empty .Vars.c))}}",
    "12",
  ],
  [inIngress("{{range .Spec.TLS}}x{{end}}{{range .status.loadBalancer.ingress}}x{{end}}{{.Name}}"), "in"],
  ['go:{{range resources "widgets"}}{{.Spec.Size}}{{if .spec.any.thing}}x{{end}}{{end}}', "1"],
])("%j is none", async (text, expected) => {
  expect(await outcome(text, cluster)).toBe(expected);
});

test("a partial's optional argument may be missing, but is no cover for a field in the wrong case", async () => {
  const text = inPods("{{> p status}}");
  expect(await render(text, {}, { p: "{{#if weight}}x{{/if}}." })).toBe("..");
  expect(await failure(render(text, {}, { p: "{{#if podIp}}x{{/if}}" }))).toContain('did you mean "podIP"?');
});

test.each([
  [inPods("[{{status.podZone}}]"), "[west][]"],
  ['go:{{range pods}}[{{.Status.PodZone | default ""}}]{{end}}', "[west][]"],
])("a field that a newer server sends is real, also where it is unset: %s", async (text, expected) => {
  const [, first, second] = objects.pods;
  const pods = [{ ...first, status: { podZone: "west" } }, second];
  expect(await outcome(text, clusterWith({ pods }))).toBe(expected);
  expect(await outcome(text)).toMatch(/^Error: .*podZone/i);
});

test.each([
  ["go:{{range .Services}}x{{end}}", "did you mean the function services?", ""],
  ["go:{{.Vars.port}}", "the config has no vars", "<no value>"],
  ["go:{{range .Nodes}}x{{end}}", "this template has no pool", ""],
  ['go:{{env "STAGE"}}', "the variable STAGE is not set", ""],
  [inIngress("{{.spec.rulez}}"), "unknown field rulez", "<no value>"],
])("with no context, %j fails, but not in a drop-in", async (text, message, original) => {
  const bare = { ...cluster, vars: {}, pool: undefined, env: ["STAGE"] };
  expect(await outcome(text, bare)).toContain(message);
  expect(await outcome(text, { ...bare, dropIn: true })).toBe(original);
});

const env = ["STAGE", "SET"];

test.each([
  '{{env "STAGE"}}',
  '{{{env "STAGE"}}}',
  '{{concat "a-" (upper (env "STAGE"))}}',
  '{{toJson (env "STAGE")}}',
  '{{#each (split (env "STAGE") ",")}}x{{/each}}',
  '{{toJson (dict "stage" (env "STAGE"))}}',
  '{{default vars.none (env "STAGE")}}',
  'go:{{env "STAGE"}}',
  'go:{{$s := env "STAGE"}}{{printf "a-%s" $s}}',
  'go:{{expandenv "a-$STAGE"}}',
  'go:{{len (pods "" (env "STAGE"))}}',
])("a variable that is unset holds %s", async (text) => {
  expect(await outcome(text, { env })).toMatch(/^Held: t\.\w+:1:\d+: the variable STAGE is not set/);
});

test.each([
  '{{default (upper (env "STAGE")) "ok"}}',
  '{{default (env "SET") (env "STAGE")}}',
  '{{#if (eq (env "STAGE") "prod")}}x{{else}}ok{{/if}}',
  '{{#with (env "STAGE")}}x{{else}}ok{{/with}}',
  '{{ternary (env "STAGE") (env "STAGE") "ok"}}',
  'go:{{env "STAGE" | upper | default "ok"}}',
  'go:{{$s := env "STAGE"}}{{if eq $s "prod"}}{{$s}}{{else}}ok{{end}}',
  'go:{{or (env "STAGE") "ok"}}',
])("it may be tested or have a default: %s", async (text) => {
  vi.stubEnv("SET", "ok");
  expect(await outcome(text, { env })).toBe("ok");
});

test.each([
  [inPods("{{required status.podIP}}"), "Pod default/web-2: required: a value is missing"],
  [
    inPods('{{required (upper (annotation this "a")) "annotate it"}}'),
    "Pod default/web-1: required: annotate it",
  ],
  [
    "{{#each services as |s|}}{{#each @root.pool.nodes}}{{required s.spec.ports.[0].nodePort}}{{/each}}{{/each}}",
    "Service default/web:",
  ],
  ["{{#each services}}{{#each spec.ports}}{{required nodePort}}{{/each}}{{/each}}", "Service default/web:"],
  ['{{#each pool.nodes}}{{required (label this "rack")}}{{/each}}', "Node a:"],
  ["{{#each secrets}}{{required data.[tls.key]}}{{/each}}", "Secret default/login:"],
  [
    'go:{{range pods}}{{required "no address" .Status.PodIP}}{{end}}',
    "Pod default/web-2: error calling required: no address",
  ],
  [
    'go:{{range services}}{{range .Spec.Ports}}{{.AppProtocol | required "none"}}{{end}}{{end}}',
    "Service default/web:",
  ],
])("required names the object: %s", async (text, message) => {
  expect(await outcome(text, cluster)).toContain(message);
});

test("an Endpoints object that is cut off holds the output, but not in a drop-in", async () => {
  const annotations = { "endpoints.kubernetes.io/over-capacity": "truncated" };
  const cut = clusterWith({ endpoints: [object("Endpoints", "big", { annotations }, {})] });
  for (const text of ["{{length (endpoints)}}", "go:{{len endpoints}}"])
    expect(await outcome(text, cut)).toMatch(/^Held: .*default\/big is cut off.*EndpointSlices/);
  expect(await outcome("go:{{len endpoints}}", { ...cut, dropIn: true })).toBe("1");
});

test.each([
  ["false", "no no no 0"],
  [" False\n", "no no no 0"],
  ["true", "yes yes yes 1"],
  ["0", "yes yes yes 1"],
])("the annotation %j is tested as it reads", async (expose, expected) => {
  const services = [object("Service", "a", { annotations: { expose } }, {})];
  const text =
    '{{#each services}}{{#if (annotation this "expose")}}yes{{else}}no{{/if}} ' +
    '{{#unless metadata.annotations.expose}}no{{else}}yes{{/unless}} {{ternary (and true (annotation this "expose")) "yes" "no"}} ' +
    '{{/each}}{{length (where services "metadata.annotations.expose")}}';
  expect(await outcome(text, clusterWith({ services }))).toBe(expected);
});
