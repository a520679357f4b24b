import { afterEach, expect, test, vi } from "vitest";
import { sprigFunctions } from "../../../lib/template/go/sprig/index.ts";
import { fakeReader } from "../render.ts";
import { recorded, renderGo } from "./recorded.ts";

afterEach(() => vi.unstubAllEnvs());

const random = {
  "randAlphaNum 200": /^[a-zA-Z\d]{200}$/,
  "randAlpha 200": /^[a-zA-Z]{200}$/,
  "randNumeric 200": /^\d{200}$/,
  "randAscii 200": /^[ -~]{200}$/,
  "randBytes 16": /^[a-zA-Z\d+/]{22}==$/,
  "randInt 1000000000000 2000000000000": /^1\d{12}$/,
  'shuffle (repeat 50 "a😀")': /^(?=(😀*a){50}😀*$)[a😀]{100}$/u,
  'encryptAES "key" "text"': /^[a-zA-Z\d+/]{43}=$/,
  uuidv4: /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/,
};
const leftOut = `bcrypt htpasswd derivePassword genPrivateKey buildCustomCert genCA genCAWithKey getHostByName
  genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey`.split(/\s+/);

test("every function has a recorded result or a test here", () => {
  const templates = recorded.flatMap(([, cases]) =>
    cases.filter(({ fails }) => !fails).map(({ template }) => template),
  );
  const actions = templates.flatMap(
    (template) => template.replace(/"(\\.|[^"\\])*"/g, "").match(/\{\{.*?\}\}/gs) ?? [],
  );
  const called = [...actions, ...Object.keys(random)].join(" ").match(/(?<![.$\w])\w+/g) ?? [];
  const covered = new Set([...called, ...leftOut, "env", "expandenv", "fail", "now", "ago"]);
  expect(Object.keys(sprigFunctions).filter((name) => !covered.has(name))).toEqual([]);
});

test.each(Object.entries(random))("%s is random, and says so", async (call, shape) => {
  const first = await renderGo(`{{${call}}}`);
  expect(first).toMatchObject({ result: expect.stringMatching(shape), volatile: true });
  expect((await renderGo(`{{${call}}}`)).result).not.toBe(first.result);
});

test("now and ago read the clock", async () => {
  expect(await renderGo("{{gt now.Year 2020}}")).toMatchObject({ result: "true", volatile: true });
  expect((await renderGo("{{ago 0}}")).result).toMatch(/^\d{6}h\d+m\d+s$/);
});

test.each(leftOut)("%s parses, and fails when called", async (name) => {
  expect((await renderGo(`{{if false}}{{${name} "a"}}{{end}}ok`)).result).toBe("ok");
  await expect(renderGo(`{{${name} "a"}}`)).rejects.toThrow(`${name} is left out`);
});

test("fail gives its message", async () => {
  await expect(renderGo('{{fail "no backends"}}')).rejects.toThrow("no backends");
});

test("env and expandenv obey the allow-list", async () => {
  vi.stubEnv("ZONE", "west");
  vi.stubEnv("EMPTY", "");
  const text = `{{env "ZONE"}} {{expandenv "$ZONE.\${ZONE}x [$EMPTY] $ZONE $ \${"}}`;
  expect((await renderGo(text, { env: ["ZONE", "EMPTY"] })).result).toBe("west west.westx [] west $ ");
  for (const call of ['env "ZONE"', 'expandenv "$ZONE"']) {
    await expect(renderGo(`{{${call}}}`)).rejects.toThrow("not listed under env");
  }
  await expect(renderGo('{{expandenv "$AWS_SECRET_ACCESS_KEY"}}', { dropIn: true })).rejects.toThrow(
    "AWS credential",
  );
});

test.each([
  'repeat 9000000000 "a"',
  'nindent 9000000000 "a"',
  'indent 100000 (repeat 100000 "\\n")',
  'replace "a" $long $long',
  'replace "" $long $long',
  "wrapWith 1 $long $long",
  "join $long (until 10000)",
  'regexReplaceAll "a" $long $long',
  'regexReplaceAllLiteral "a" $long $long',
  "randAlpha 9000000000",
  "randBytes 9000000000",
  "$l := list 1}}{{range until 40}}{{$l = concat $l $l}}{{end",
])("%s meets a limit", async (call) => {
  await expect(renderGo(`{{$long := repeat 100000 "a"}}{{${call}}}`)).rejects.toThrow("over the limit");
});

test("a dict that contains itself is compared, but not copied", async () => {
  const cycles = '{{$a := dict}}{{$b := dict}}{{$_ := set $a "k" $a}}{{$_ := set $b "k" $b}}';
  expect((await renderGo(`${cycles}{{deepEqual $a $b}}`)).result).toBe("true");
  for (const call of ["deepCopy $a", "merge $a $b"]) {
    await expect(renderGo(`${cycles}{{${call}}}`)).rejects.toThrow("contains itself");
  }
});

test("set changes nothing that another render sees", async () => {
  const metadata = { name: "w", namespace: "default", labels: { app: "web" } };
  const reader = fakeReader(["paris"], {
    widgets: [{ apiVersion: "example.com/v1", kind: "Widget", metadata }],
  });
  const labels = '{{$l := (first (resources "widgets")).metadata.labels}}';
  expect((await renderGo(`${labels}{{set $l "app" "x"}}`, { reader })).result).toBe("map[app:x]");
  expect((await renderGo(`${labels}{{$l}}`, { reader })).result).toBe("map[app:web]");
});

test("keys and values are sorted, and camelcase lowers inner capitals as Sprig 3.2 does", async () => {
  const text = '{{$d := dict "b" 1 "a" 2}}{{keys $d}}{{values $d}} {{camelcase "fooBar_BAZ"}}';
  expect((await renderGo(text)).result).toBe("[a b][2 1] FoobarBaz");
});
