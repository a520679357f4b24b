import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseSnapshot } from "../../lib/cluster/snapshot/file.ts";
import { parseConfig } from "../../lib/config/load.ts";
import { bytesOfText, textOfBytes } from "../../lib/template/bytes.ts";
import { loadTemplate } from "../../lib/template/load.ts";
import { parseExactJson, toExactJson } from "../../lib/util/numeral.ts";
import { clusterWith, inputs, object, outcome, renderData, save } from "./render.ts";

const der = Buffer.from("3082fffe0080c3a9e282", "hex");
const binary = clusterWith({
  secrets: [object("Secret", "key", {}, { data: { der: der.toString("base64") } })],
});

test.each([
  ["t.hbs", "{{#each secrets}}{{base64Decode data.der}}{{/each}}"],
  ["t.hbs", '{{#each secrets}}{{base64Decode (base64Encode (concat "" (base64Decode data.der)))}}{{/each}}'],
  ["t.tmpl", "{{range secrets}}{{toString .Data.der}}{{end}}"],
  ["t.tmpl", '{{range secrets}}{{printf "%s" .Data.der | b32enc | b32dec}}{{end}}'],
  ["t.tmpl", `{{$b := b64dec "${der.toString("base64")}"}}{{substr 0 7 $b}}{{slice $b 7}}`],
  ["t.tmpl", '{{"0\\x82\\xff\\xfe\\x00\\x80é\\xe2\\x82"}}'],
])("bytes stay bytes in %s: %s", async (name, text) => {
  const template = await loadTemplate({ location: save(name, text) });
  expect((await template.renderFile(inputs(binary))).result).toEqual(der);
});

test("helpers see the bytes", async () => {
  const digest = createHash("sha256").update(der).digest("hex");
  const decoded = (call) => outcome(`{{${call} (base64Decode "${der.toString("base64")}")}}`);
  expect([await decoded("sha256"), await decoded("urlEncode")]).toEqual([
    digest,
    "0%82%FF%FE%00%80%C3%A9%E2%82",
  ]);
  expect(await decoded("toJson")).toContain("write them with base64Encode");
  expect(
    await outcome(
      "go:{{range secrets}}{{$b := toString .Data.der}}{{len $b}} {{sha256sum $b}}{{end}}",
      binary,
    ),
  ).toBe(`10 ${digest}`);
});

test("any bytes survive as text", () => {
  const byte = fc.oneof(
    fc.nat(255),
    fc.constantFrom(0x80, 0xb2, 0xbf, 0xc0, 0xc3, 0xe0, 0xed, 0xf0, 0xf4, 0x90),
  );
  fc.assert(
    fc.property(fc.array(byte), (bytes) =>
      bytesOfText(textOfBytes(Buffer.from(bytes))).equals(Buffer.from(bytes)),
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test("any integer survives JSON, and no text is taken for one", () => {
  fc.assert(
    fc.property(fc.bigInt(), fc.string(), (integer, text) => {
      const json = `[${integer},${JSON.stringify(`${text}:${integer}`)},{"a":${integer}}]`;
      expect(toExactJson(parseExactJson(json))).toBe(json);
    }),
    { seed: 1, numRuns: 300 },
  );
});

const big = "9007199254740993";
const manifest = {
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name: "w", namespace: "default", generation: "N" },
  spec: { id: "N" },
};
const json = JSON.stringify(manifest).replaceAll('"N"', big);

test.each([
  [
    '{{#each (list "widgets")}}{{spec.id}} {{toJson spec}} {{toYaml spec}}{{/each}}',
    `${big} {"id":${big}} id: ${big}`,
  ],
  [
    '{{#each (list "widgets")}}{{add spec.id 2}} {{gt spec.id 9007199254740992}} {{eq spec.id 9007199254740992}}{{/each}}',
    "9007199254740995 true false",
  ],
  [
    `{{lookup (fromJson '[${big}]') 0}} {{fromYaml "${big}"}} {{toNumber "${big}"}} {{mul 3 3002399751580331}} {{max 1 "${big}"}}`,
    Array(5).fill(big).join(" "),
  ],
  [
    "{{fromJson '0.12345678901234567890123'}} {{toJson (fromJson '[1.50,1e2]')}}",
    "0.12345678901234567890123 [1.5,100]",
  ],
  [
    'go:{{range resources "widgets"}}{{.spec.id}} {{.Generation}} {{toJson .spec}} {{toYaml .spec}} {{add .spec.id 2}}{{end}}',
    `${big} ${big} {"id":${big}} id: ${big} 9007199254740995`,
  ],
  [
    `go:{{$n := (fromJson "{\\"n\\":${big}}").n}}{{$n}} {{printf "%d" $n}} {{eq $n ${big}}}`,
    `${big} ${big} true`,
  ],
])("a long number is exact in %s", async (text, expected) => {
  for (const snapshot of [json, `---\n${json}`])
    expect(await outcome(text, clusterWith({ widgets: parseSnapshot(snapshot, "saved").objects }))).toBe(
      expected,
    );
});

test("a drop-in rounds as Go does", async () => {
  expect(await outcome(`go:{{fromJson "${big}"}}`, { dropIn: true })).toBe("9.007199254740992e+15");
});

const { vars, pools } = parseConfig(
  "vars: { account: 012345678901, mode: 0640, version: 1.10, zero: 0.0, min: &n 02, by: { 007: a } }\npools: { a: { minNodes: *n } }",
  "kubecast.yaml",
);

test.each([
  ["{{vars.account}} {{vars.mode}} {{vars.version}} {{join (keys vars.by)}}", "012345678901 0640 1.10 007"],
  [
    '{{add vars.mode 1}} {{mul vars.version 10}} {{eq vars.mode 640}} {{eq vars.mode "0640"}} {{#if vars.zero}}x{{/if}}',
    "641 11 true true ",
  ],
  [
    '{{concat "a" vars.mode}} {{quote vars.version}} {{toJson (array vars.account vars.version)}} {{toYaml vars.mode}}',
    'a0640 "1.10" ["012345678901",1.10] 0640',
  ],
  ["{{hostPort 'a' vars.mode}} {{join (range vars.min)}}", "a:640 0,1"],
  [
    'go:{{.Vars.account}} {{.Vars.mode | quote}} {{printf "%s %v %d" .Vars.version .Vars.mode .Vars.mode}}',
    '012345678901 "0640" 1.10 0640 640',
  ],
  [
    "go:{{add .Vars.mode 1}} {{mulf .Vars.version 10}} {{eq .Vars.mode 640}} {{until .Vars.min}} {{if .Vars.zero}}x{{end}}",
    "641 11 true [0 1] ",
  ],
])("a var prints as it was typed: %s", async (text, expected) => {
  expect(await outcome(text, { vars })).toBe(expected);
});

test("it is a number to the rest of the config, and to a record", async () => {
  expect(pools.a.minNodes).toBe(2);
  expect(await renderData('{ ttl: {{vars.mode}} , text: "{{vars.account}}" }', { vars })).toEqual({
    ttl: 640,
    text: "012345678901",
  });
});
