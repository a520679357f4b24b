import { expect, test } from "vitest";
import { failure, fakeReader, inputs, load, render } from "./render.ts";

test("dependent queries in a partial settle, and each is asked once", async () => {
  const reader = fakeReader();
  const partials = {
    p: '{{#each (pods spec.selector min=1)}}{{metadata.name}} {{/each}}{{length (pods "app=web")}}',
  };
  const text = '{{> p (required (get "services" "web"))}}';
  expect(await render(text, { reader }, partials)).toBe("web-1 web-2 2");
  expect(reader.asked).toEqual([
    { cluster: "paris", resource: "services", namespace: "default", fieldSelector: "metadata.name=web" },
    { cluster: "paris", resource: "pods", namespace: "default", labelSelector: "app=web" },
  ]);
});

test("a Deployment's selector becomes text, and a name cannot add a term", async () => {
  const reader = fakeReader();
  const matchExpressions = [
    { key: "t", operator: "NotIn", values: ["a", "b"] },
    { key: "x", operator: "DoesNotExist" },
  ];
  const vars = { selector: { matchLabels: { app: "web" }, matchExpressions } };
  await render('{{length (pods vars.selector)}}{{get "pods" "a,b=c"}}', { reader, vars });
  expect(reader.asked.map((query) => query.labelSelector ?? query.fieldSelector)).toEqual([
    "app=web,t notin (a,b),!x",
    "metadata.name=a\\,b\\=c",
  ]);
});

test("backends come from the Service's own cluster, on its first port", async () => {
  const reader = fakeReader(["paris", "dublin"]);
  const text =
    '{{#each (backends (get "services" "web" cluster="dublin"))}}{{ip}}:{{port}} {{ports.metrics}}{{/each}}';
  expect(await render(text, { reader, cluster: "paris" })).toBe("10.1.0.10:8080 9090");
  expect(reader.asked.map(({ cluster }) => cluster)).toEqual(["dublin", "dublin"]);
});

test("an absent object and an optional kind give nothing", async () => {
  expect(await render('{{get "pods" "gone"}}{{length (list "widgets" optional=true)}}')).toBe("0");
});

test.each([
  ["{{events}}", "Held", "paris: timed out"],
  ["{{events optional=true}}", "Held", "paris: timed out"],
  ["{{pods ready=true min=2}}", "Held", "found 1 ready pods, fewer than min=2"],
  ["{{backends (first services) min=2}}", "Held", "found 1 ready backends of web, fewer than min=2"],
  ['{{list "widgets"}}', "Error", "list: paris has no widgets; if it may be absent, add optional=true"],
  ['{{pods namspace="a"}}', "Error", 'pods has no argument "namspace"; did you mean "namespace"?'],
  ['{{pods (label (first pods) "x")}}', "Error", "pods: the selector has no value; test it with #if first"],
  ['{{pods (fromJson "{}")}}', "Error", "pods: the selector has no value; test it with #if first"],
  ["{{pods namespace=undefined}}", "Error", "pods: namespace= has no value; test it with #if first"],
  [
    '{{pods namespace=(label (first pods) "x")}}',
    "Error",
    "pods: namespace= has no value; test it with #if first",
  ],
  ["{{pods fields=null}}", "Error", "pods: fields= has no value; test it with #if first"],
  ['{{pods cluster="pari"}}', "Error", 'pods: unknown cluster "pari"; did you mean "paris"?'],
  [
    "{{services ready=true}}",
    "Error",
    "services: a Service has no Ready condition; test its status with where or #if",
  ],
])("%s: %s", async (text, name, message) => {
  expect((await failure(render(text))).replace(/t.hbs:1:\d+: /, "")).toBe(`${name}: ${message}`);
});

test("several clusters need a choice", async () => {
  expect(await failure(render("{{pods}}", { reader: fakeReader(["a", "b"]) }))).toContain(
    "name one of the clusters (a, b)",
  );
});

test("queries that never settle are stopped", async () => {
  expect(await failure(render("{{length (pods (concat 'a=' uuid))}}"))).toContain("after 20 rounds");
});

test.each([
  ["secrets", 0],
  ["Secret", 0],
  ["secrets.v1.", 0],
  ["alias-of-secrets", 1],
])("%s needs allowSecrets", async (kind, fetches) => {
  const reader = fakeReader();
  expect(await failure(render(`{{length (list "${kind}")}}`, { reader }))).toContain("needs allowSecrets");
  expect(reader.asked).toHaveLength(fetches);
});

const withPassword = (body: string) =>
  `{{#each secrets}}{{#with (base64Decode data.password)}}${body}{{/with}}{{/each}}`;

test("a result made from a Secret says so", async () => {
  const template = await load(withPassword("{{this}}"));
  expect(await template.renderFile(inputs({ allowSecrets: true }))).toEqual({
    result: Buffer.from("hunter2"),
    fromEnv: [],
    secret: true,
    volatile: false,
  });
});

test.each([
  "{{add this 1}}",
  "{{fail this}}",
  "{{fromJson this}}",
  "{{list this}}",
  "{{oops}}",
  '{{get "pods" this min=1}}',
])("%s does not quote a Secret", async (body) => {
  expect(await failure(render(withPassword(body), { allowSecrets: true }))).toMatch(
    /^\w+: t.hbs:1:\d+: (Secret default\/login: )?[a-z ]+ \(details are hidden because it reads a Secret\)$/,
  );
});

test("a turn that fails for want of an answer costs the other turns no round", async () => {
  const text = "{{#each (range 50)}}{{> one}}{{/each}}";
  const one = '{{length (pods (concat "app=" this) min=1)}}';
  const pods = Array.from({ length: 50 }, (_, app) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: `p${app}`, namespace: "default", labels: { app: `${app}` } },
  }));
  expect(await render(text, { reader: fakeReader(["paris"], { pods }) }, { one })).toBe("1".repeat(50));
  const short = fakeReader(["paris"], { pods: pods.slice(1) });
  expect(await failure(render(text, { reader: short }, { one }))).toMatch(
    /^Held: one.hbs.*fewer than min=1$/,
  );
});
