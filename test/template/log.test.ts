import { afterEach, expect, test, vi } from "vitest";
import { fakeReader, outcome } from "./render.ts";

afterEach(() => vi.unstubAllEnvs());

async function logOf(text: string, changes = {}) {
  let lines: string[] = [];
  const result = await outcome(text, { allowSecrets: true, onLog: (all) => (lines = all), ...changes });
  return { result, lines: lines.map((line) => line.replace(/^.*\//, "")) };
}

test("log shows values once, and adds nothing to the file, not even its line", async () => {
  expect(await logOf('a\n{{#each pods}}\n  {{log "ip" status.podIP metadata.labels}}\n{{/each}}\nb')).toEqual(
    {
      result: "a\nb",
      lines: ['t.hbs:3:3: ip 10.1.0.10 {"app":"web"}', 't.hbs:3:3: ip (no value) {"app":"web"}'],
    },
  );
  expect(await logOf('go:a{{range pods}}{{.Name | log "pod"}}{{end}}')).toEqual({
    result: "a",
    lines: ["t.tmpl:1:26: pod web-1", "t.tmpl:1:26: pod web-2"],
  });
});

test("a render that fails still gives its log, and a fault in log fails no render", async () => {
  expect(await logOf('{{log 1}}{{fail "no"}}')).toMatchObject({ lines: ["t.hbs:1:1: 1"] });
  expect(await logOf("{{log (div 1 0)}}a")).toEqual({
    result: "a",
    lines: [expect.stringContaining("divisor")],
  });
});

test("with nobody to read it, it asks the cluster nothing", async () => {
  const reader = fakeReader();
  expect([await outcome("{{log (pods)}}a", { reader }), reader.asked]).toEqual(["a", []]);
});

test.each([
  "{{log (secrets)}}",
  "{{#each secrets}}{{log this data data.password (base64Decode data.password) (length data.password)}}{{/each}}",
  '{{#each secrets}}{{log (dict "a" (upper (base64Decode data.password))) (add (base64Decode data.password) 1)}}{{/each}}',
  "{{#each secrets as |s|}}{{#each (pods)}}{{log (concat metadata.name (base64Decode s.data.password))}}{{/each}}{{/each}}",
  "go:{{range secrets}}{{log . .Data .Data.password (toString .Data.password) (index .Data.password 0)}}{{end}}",
  'go:{{range secrets}}{{$_ := set $.Vars "a" (toString .Data.password)}}{{log $.Vars $.Vars.a}}{{end}}',
])("it never shows a Secret's value: %s", async (text) => {
  const { lines } = await logOf(text);
  expect(lines.join()).toContain("hidden because it reads a Secret");
  expect(lines.join()).not.toMatch(/hunter2|aHVudGVyMg|104|\b12\b/i);
});

test("after a Secret, it still shows what is read straight from another object", async () => {
  const text =
    '{{#each secrets}}{{log "of" metadata.name}}{{/each}}{{#each pods}}{{log status.podIP}}{{/each}}';
  expect((await logOf(text)).lines.map((line) => line.replace(/^\S+ /, ""))).toEqual([
    "of login",
    "10.1.0.10",
    "(no value)",
  ]);
});

test("a variable's value is masked there, and in errors", async () => {
  const value = "a-long-token-".repeat(8);
  vi.stubEnv("TOKEN", value);
  const text = '{{log (env "TOKEN") (base64Encode (env "TOKEN"))}}{{add (env "TOKEN") 1}}';
  const { result, lines } = await logOf(text, { env: ["TOKEN"] });
  expect(lines).toEqual(["t.hbs:1:1: *** ***"]);
  expect(result).toMatch(/expected a number, got the text \[redacted\]$/);
});

test("a long log is cut", async () => {
  const { lines } = await logOf("{{#each (range 1000)}}{{log this}}{{/each}}");
  expect([lines.length, lines.at(-1)]).toEqual([201, "(later lines of log are left out)"]);
});
