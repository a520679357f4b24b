import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, truncateSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { distDir } from "../support/bed.ts";
import { kubecast } from "../support/cli.ts";
import { tempProject } from "../support/project.ts";

/** A heap that fits the default function. Past it Node aborts, with no exit status. */
const memoryCap = "--max-old-space-size=384";
/** On a busy machine the limit on a render's time would come before the limit under test. */
const noWatchdog = join(
  tempProject({
    "no-watchdog.cjs": `const { prototype } = require("node:vm").Script;
const { runInContext } = prototype;
prototype.runInContext = function (context, options) {
  return runInContext.call(this, context, { ...options, timeout: undefined });
};`,
  }),
  "no-watchdog.cjs",
);
const mebibyte = 2 ** 20;

const node = { apiVersion: "v1", kind: "Node", metadata: { name: "a" } };
const saved = "clusters: { c: { snapshot: snapshot.json } }\n";
const outputs = "outputs: { a.txt: { template: t.hbs } }\n";
const dns = (records: string) =>
  `${saved}owner: me\ndns:\n  zones: [{ name: example.com, file: zone.json }]\n  records: ${records}\n`;
const oneRecord = dns("[{ name: a.example.com, type: A, values: [192.0.2.1] }]");
const usual = {
  "kubecast.yaml": saved + outputs,
  "snapshot.json": JSON.stringify(node),
  "t.hbs": "{{length (nodes)}}",
};

/** A number stands for a file of a byte over so many MiB, which takes no room on disk. */
type Files = Record<string, string | number>;

async function run(command: string, files: Files, env: NodeJS.ProcessEnv = {}) {
  const entries = Object.entries({ ...usual, ...files });
  const cwd = tempProject(
    Object.fromEntries(entries.map(([name, body]) => [name, typeof body === "number" ? "" : body])),
  );
  for (const [name, body] of entries)
    if (typeof body === "number") truncateSync(join(cwd, name), body * mebibyte + 1);
  const { status, stdout, stderr } = await kubecast(command.split(" "), {
    cwd,
    env: { NODE_OPTIONS: `${memoryCap} --require ${JSON.stringify(noWatchdog)}`, ...env },
  });
  return { cwd, status, printed: stdout + stderr };
}

async function expectRefusal(command: string, files: Files, message: RegExp, env?: NodeJS.ProcessEnv) {
  const { status, printed } = await run(command, files, env);
  expect(printed).toMatch(message);
  expect(printed.length).toBeLessThan(3000);
  expect([1, 2]).toContain(status);
}

const over = (file: string, mebibytes: number) =>
  new RegExp(`${file}( as YAML)?: it is over the limit of ${mebibytes} MiB; \\w+`);
const configured = (text: string) => ({ "kubecast.yaml": text });
const live = (settings: string) => configured(`clusters: { c: { ${settings} } }\n${outputs}`);

test.each<[string, number, string, Files]>([
  ["kubecast.yaml", 4, "plan", {}],
  ["pull.yaml", 4, "pull -c pull.yaml --once", {}],
  ["theirs.yaml", 4, "kube-template -c theirs.yaml --once", {}],
  ["theirs.yaml", 4, "node-watcher -config theirs.yaml", {}],
  ["t.hbs", 1, "plan", {}],
  ["p.hbs", 1, "plan", configured(`${saved}${outputs}partials: { p: p.hbs }`)],
  ["h.mjs", 1, "plan", configured(`${saved}${outputs}helpers: h.mjs`)],
  ["token", 1, "plan", live("server: 'https://127.0.0.1:1', token: { file: token }")],
  ["kubeconfig", 16, "plan", live("kubeconfig: kubeconfig")],
  // A quarter and an eighth of the memory at hand.
  ["snapshot.json", 76, "plan", {}],
  ["snapshot.json", 38, "plan", {}],
  ["zone.json", 64, "plan", configured(oneRecord)],
  ["out/_kubecast/pause.json", 64, "sync", {}],
  ["out/a.txt", 256, "sync", {}],
  ["source", 256, "pull source dest --once", {}],
  ["dest", 256, "pull t.hbs dest --once", {}],
])("%s over %d MiB is refused by %s", (file, mebibytes, command, files) =>
  expectRefusal(command, { ...files, [file]: mebibytes }, over(file, mebibytes)),
);

test.each([500, 64])("with memory to spare, a snapshot's limit is %d MiB", (mebibytes) =>
  expectRefusal("plan", { "snapshot.json": mebibytes }, over("snapshot.json", mebibytes), {
    NODE_OPTIONS: "--max-old-space-size=4096",
  }),
);

test.each([
  ["{{$l := list 1}}{{range 40}}{{$l = list $l $l}}{{end}}{{$l}}", "over the limit of 67108864 characters"],
  [
    "{{$l := list}}{{range $i := 9999}}{{$l = append $l (repeat 999999 (print $i) | upper)}}{{end}}",
    "307 MiB of memory",
  ],
])("%s fails its own output, and the others are written", async (text, message) => {
  const config = `${saved}outputs: { big.txt: { template: big.tmpl }, a.txt: { template: t.hbs } }`;
  const { cwd, status, printed } = await run("sync", { ...configured(config), "big.tmpl": text });
  expect([status, readFileSync(join(cwd, "out/a.txt"), "utf8")]).toEqual([1, "1"]);
  expect(printed).toMatch(new RegExp(`big.tmpl:1:\\d+: .*${message}`));
});

test("a file with no end is refused", () => expectRefusal("plan -c /dev/zero", {}, over("/dev/zero", 4)));

const deep = "[".repeat(9999) + "]".repeat(9999);
const multiplying = Array.from({ length: 20 }, (_, n) => `- &a${n + 1} [${`*a${n},`.repeat(9)}]\n`).join("");
const badYaml = {
  nesting: [deep, "nested more than 200 levels deep; flatten it"],
  aliases: [`- &a0 [x]\n${multiplying}`, "the aliases stand for more than 4 MiB of text; repeat less"],
};
const yamlReaders: [string, string, Files][] = [
  ["kubecast.yaml", "plan", {}],
  ["snapshot.json", "plan", {}],
  ["t.hbs", "plan", configured(dns("[{ template: t.hbs }]"))],
  ["pull.yaml", "pull -c pull.yaml --once", {}],
  ["theirs.yaml", "kube-template -c theirs.yaml --once", {}],
  ["theirs.yaml", "node-watcher -config theirs.yaml", {}],
];

for (const [what, [text = "", message]] of Object.entries(badYaml)) {
  test.each(yamlReaders)(`too much YAML ${what} in %s is refused by %s`, (file, command, files) =>
    expectRefusal(command, { ...files, [file]: text }, new RegExp(`${file}[:\\d]* ${message}`)),
  );
}

const loops = (outer: number, inner: number, body: string) =>
  `{{#each (range ${outer})}}{{#each (range ${inner})}}${body}{{/each}}{{/each}}`;
const chain = (rounds: number) =>
  `{{#each (nodes)}}${Array.from({ length: rounds }, (_, n) => `{{#each (nodes "!a${n}")}}`).join("")}x${"{{/each}}".repeat(rounds + 1)}`;
const wide = (width: number) => `(padStart "" ${width} "x")`;

test.each<[string, Files, RegExp]>([
  [
    "YAML tokens",
    configured(`vars: { a: [${"1,".repeat(2e6)}] }`),
    /kubecast.yaml:1:\d+: more than 1000000 YAML tokens by here; split/,
  ],
  [
    "a count of aliases",
    configured(`- &a 1\n${"- *a\n".repeat(20_001)}`),
    /kubecast.yaml:20002:3: more than 20000 aliases in one document; write/,
  ],
  [
    "rendered records",
    { ...configured(dns("[{ template: t.hbs }]")), "t.hbs": loops(1000, 1000, "- 1\n") },
    /t.hbs: more than 1000000 YAML tokens by here; split/,
  ],
  [
    "JSON nesting in a snapshot",
    { "snapshot.json": `{"items": ${deep}}` },
    /snapshot.json: nested more than 200 levels deep; flatten/,
  ],
  [
    "JSON nesting in a zone",
    { ...configured(oneRecord), "zone.json": `{"ResourceRecordSets": [], "a": ${deep}}` },
    /zone.json: nested more than 200 levels deep; flatten/,
  ],
  ["blocks", { "t.hbs": "{{#if 1}}".repeat(1e5) }, /t.hbs:1: nests deeper than 200; flatten/],
  [
    "expressions",
    { "t.hbs": "{{timestamp}}".repeat(8e4) },
    /t.hbs:1: has over 10000 names and values in braces; loop/,
  ],
  [
    "partials",
    { "t.hbs": '{{#*inline "a"}}{{> a}}{{/inline}}{{> a}}' },
    /t.hbs:1:17: partials nest deeper than 32; give/,
  ],
  ["a range", { "t.hbs": "{{range 100001}}" }, /t.hbs:1:1: .* over the limit of 100000; ask/],
  [
    "loop turns",
    { "t.hbs": loops(9999, 9999, "") },
    /t.hbs:1:\d+: over the limit of 5000000 loop turns and partial calls; \w+/,
  ],
  [
    "an output",
    { "t.hbs": loops(9999, 9999, "x".repeat(1000)) },
    /t.hbs:1:\d+: the output is over the limit of 67108864 characters; print less/,
  ],
  [
    "a helper's result",
    { "t.hbs": `{{length (replace ${wide(5000)} "x" ${wide(1e5)})}}` },
    /t.hbs:1:\d+: replace: the output is over the limit/,
  ],
  ["query rounds", { "t.hbs": chain(20) }, /t.hbs: still asks new queries after 20 rounds; shorten/],
  [
    "queries",
    { "t.hbs": '{{#each (range 10001)}}{{length (nodes (concat "a=" this))}}{{/each}}' },
    /t.hbs: makes over 10000 different queries; list once/,
  ],
])("the limit on %s", (_, files, message) => expectRefusal("plan", files, message));

test.each([
  ["{{if 1}}".repeat(1e5), /t.tmpl:1:\d+: nests deeper than 500; flatten/],
  [
    '{{define "r"}}{{template "r"}}{{end}}{{template "r"}}',
    /t.tmpl:1:\d+: template calls nest deeper than 1000; give/,
  ],
  [
    '{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}',
    /t.tmpl:1:\d+: over the limit of 307 MiB of memory; /,
  ],
])("Go's limit %#", (text, message) => expectRefusal("render t.tmpl", { "t.tmpl": text }, message));

/** An API server whose list inflates to 300 MiB, and an S3 server whose objects announce 1 GiB and then stall. */
const server = createServer((request, response) => {
  if (request.url?.startsWith("/api")) {
    const member = gzipSync(Buffer.alloc(mebibyte, " "));
    response.writeHead(200, { "content-encoding": "gzip" }).end(Buffer.concat(Array(300).fill(member)));
  } else {
    response.writeHead(200, { etag: '"1"', "content-length": 2 ** 30 });
    if (request.method === "HEAD") response.end();
    else response.write("{");
  }
});
const serverUrl = () => `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => server.close().closeAllConnections());

test("an API response that inflates past the limit is refused", () =>
  expectRefusal(
    "plan",
    live(`server: '${serverUrl()}'`),
    /127.0.0.1:\d+: a response is over 256 MiB; narrow/,
  ));

test.each([
  ["plan -c s3://bucket/kubecast.yaml", over("s3://bucket/kubecast.yaml", 4)],
  ["sync", over("s3://bucket/_kubecast/pause.json", 64)],
  ["pull s3://bucket/a.txt dest --once", over("s3://bucket/a.txt", 256)],
])("%s refuses an object by its announced size", (command, message) =>
  expectRefusal(command, {}, message, { AWS_ENDPOINT_URL_S3: serverUrl(), KUBECAST_STORE: "s3://bucket" }),
);

test("a config of 10,000 records that share their settings fits", async () => {
  const records = Array.from(
    { length: 10_000 },
    (_, n) => `\n    - name: a${n}.example.com\n      <<: *usual\n      values: [192.0.2.1, 192.0.2.2]`,
  );
  const config = `vars: { usual: &usual { type: A, ttl: 60 } }\n${dns(records.join(""))}`;
  expect(await run("render t.hbs", configured(config))).toMatchObject({ status: 0, printed: "1" });
});

test("a YAML output with an entry for each of 50,000 pods fits", async () => {
  const entry = "- targets: [10.0.0.1:80]\n  labels: { pod: a, namespace: b, app: c }\n";
  const { cwd, status } = await run("sync", {
    ...configured(`${saved}outputs: { a.yaml: { template: t.hbs } }`),
    "t.hbs": loops(50, 1000, entry),
  });
  expect(status).toBe(0);
  expect(statSync(join(cwd, "out/a.yaml")).size).toBe(50_000 * entry.length);
});

test("the last round of queries is answered", async () => {
  const { cwd } = await run("sync", { "t.hbs": chain(19) });
  expect(readFileSync(join(cwd, "out/a.txt"), "utf8")).toBe("x");
});

test("many outputs with many partials stay within Lambda's 1,024 descriptors", async () => {
  const many = (count: number, value: unknown) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`n${n}`, value]));
  const config = {
    clusters: { c: { snapshot: "snapshot.json" } },
    partials: many(40, "t.hbs"),
    outputs: many(60, { template: "t.hbs" }),
  };
  const cwd = tempProject({ ...usual, ...configured(JSON.stringify(config)) });
  const command = [
    "-c",
    'ulimit -n 1024 && exec "$@"',
    "sh",
    process.execPath,
    join(distDir(), "cli.mjs"),
    "plan",
  ];
  expect((await promisify(execFile)("sh", command, { cwd })).stdout).toContain("60 to create");
});
