// The library as a user gets it: unpacked from the tarball, in a strict project that has no other package.
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { root, run, succeed } from "../deploy/serverless.ts";
import { awsEnv, createBucket, describeWithServers, distDir, sharedCluster } from "../support/bed.ts";
import { kubecast } from "../support/cli.ts";
import { node } from "../support/objects.ts";
import { tempProject } from "../support/project.ts";
import { startRoute53 } from "../support/route53/index.ts";

const compilerOptions = {
  strict: true,
  exactOptionalPropertyTypes: true,
  module: "nodenext",
  target: "es2022",
  types: [],
};

const program = `
import { type Config, loadConfig, plan, type Report, sync } from "kubecast";

const configs: Config[] = await Promise.all([loadConfig("a/kubecast.yaml"), loadConfig("b/kubecast.yaml")]);
const synced: Report[] = await Promise.all(configs.map((config) => sync(config, { diff: true })));
const planned = await Promise.all(configs.map((config) => plan(config, { only: ["ips"] })));
console.log(JSON.stringify([...synced, ...planned].map(({ outputs }) => outputs[0]?.action)));

export async function wrongUses(config: Config, report: Report) {
  // @ts-expect-error
  await sync(config, { aprove: ["1f2e"] });
  // @ts-expect-error
  await plan(config, { only: "ips" });
  // @ts-expect-error
  await plan({});
  // @ts-expect-error
  config.store;
  // @ts-expect-error
  report.zones[0]?.changes[0]?.action === "created";
  // @ts-expect-error
  report.problems[0]?.code === "no-adress";
}
`;

const app = tempProject({
  "package.json": '{ "type": "module" }',
  "tsconfig.json": JSON.stringify({ compilerOptions, files: ["main.ts"] }),
  "main.ts": program,
});

beforeAll(async () => {
  const source = tempProject();
  cpSync(distDir(), join(source, "dist"), { recursive: true });
  // npm would run `prepare`, and so build again.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  writeFileSync(join(source, "package.json"), JSON.stringify(manifest));
  const tarball = (await succeed(run("npm", ["pack", "--offline", "--silent"], source))).trim();
  const installed = join(app, "node_modules/kubecast");
  mkdirSync(installed, { recursive: true });
  await succeed(run("tar", ["-xzf", join(source, tarball), "--strip-components=1"], installed));
});

const configOf = (records: string[]) => ({
  owner: "test",
  clusters: { saved: { snapshot: "cluster.json" } },
  pools: { edge: {} },
  outputs: { ips: { template: "ips.hbs", pool: "edge", reload: "echo reloaded" } },
  dns: {
    deleteAfter: "0s",
    zones: [{ name: "example.com", file: "zone.json" }],
    records: records.map((name) => ({ name: `${name}.example.com`, pool: "edge" })),
  },
});

function project(name: string, ip = "192.0.2.1"): string {
  const folder = tempProject({
    "kubecast.yaml": JSON.stringify(configOf(["a", "b"])),
    "empty.yaml": JSON.stringify(configOf([])),
    "cluster.json": JSON.stringify({
      apiVersion: "v1",
      kind: "List",
      items: [node("n", { external: [ip] })],
    }),
    "ips.hbs": "{{#each pool.allIPs}}\n{{this}}\n{{/each}}\n",
  });
  cpSync(folder, join(app, name), { recursive: true });
  return join(app, name);
}

/** What a script gives to `tell`. It must print nothing else, and end by itself. */
async function script(cwd: string, body: string, env = {}) {
  const head = `import { loadConfig, plan, sync } from "kubecast";
    const tell = (value) => console.log(JSON.stringify(value, (_, each) => each === undefined ? null : each));`;
  const { status, output } = await run(
    process.execPath,
    ["--input-type=module", "-e", head + body],
    cwd,
    env,
  );
  expect(status, output).toBe(0);
  return JSON.parse(output);
}

test("a program compiles, its wrong uses do not, and it runs two configs at once", async () => {
  const folders = [project("a", "192.0.2.1"), project("b", "192.0.2.2")];
  await succeed(run(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], app));
  const { output } = await run(process.execPath, ["main.js"], app);
  expect(output).toBe('["create","create","unchanged","unchanged"]\n');
  const written = folders.map((folder) => readFileSync(join(folder, "out/ips"), "utf8"));
  expect(written).toEqual(["192.0.2.1\n", "192.0.2.2\n"]);
});

test("importing starts nothing, and a config shows nothing", async () => {
  const body = `const running = process.getActiveResourcesInfo().filter((kind) => !/Req|Pipe/.test(kind));
    tell([running, process.listenerCount("SIGTERM"), Reflect.ownKeys(await loadConfig("kubecast.yaml"))]);`;
  expect(await script(project("idle"), body)).toEqual([[], 0, []]);
});

test("plan gives what plan --json prints, and writes nothing", async () => {
  const cwd = project("plan");
  const report = await script(cwd, 'tell(await plan(await loadConfig("kubecast.yaml")));');
  const printed = JSON.parse((await kubecast(["plan", "--json"], { cwd })).stdout);
  expect(report).toEqual({ ...printed, startedAt: report.startedAt });
  expect(report.outputs[0].diff).toContain("+192.0.2.1");
  expect(existsSync(join(cwd, "out"))).toBe(false);
});

test("a hold is in the report, and approve releases it", async () => {
  const body = `await sync(await loadConfig("kubecast.yaml"));
    const config = await loadConfig("empty.yaml");
    const held = await sync(config);
    const approved = await sync(config, { approve: [held.zones[0].held.digest] });
    tell([held.ok, held.totals.delete, approved.ok, approved.totals.delete]);`;
  expect(await script(project("hold"), body)).toEqual([false, 0, true, 2]);
});

test("a mistyped call is refused, and nothing runs", async () => {
  const refusals = {
    'sync(config, { aprove: ["1f2e"] })': "aprove: unknown key; did you mean",
    'sync(config, { only: "ips" })': "only: expected a list",
    "sync(config, { only: [] })": "only: must not be empty",
    'sync(config, { only: ["ip"] })': 'no output or zone here is named "ip"',
    "sync(config, { dryRun: true })": "dryRun: unknown key",
    'sync(config, ["ips"])': "expected a mapping",
    'sync(loadConfig("kubecast.yaml"))': "await loadConfig",
    'plan("kubecast.yaml")': "await loadConfig",
    "loadConfig()": "loadConfig: is required",
    'loadConfig("absent.yaml")': "absent.yaml",
  };
  const cwd = project("refusals");
  const body = `const config = await loadConfig("kubecast.yaml");
    tell(await Promise.all([${Object.keys(refusals)}].map((call) => call.catch(String))));`;
  const errors = await script(cwd, body);
  expect(errors).toEqual(Object.values(refusals).map((text) => expect.stringContaining(text)));
  expect(errors.filter((error) => !error.startsWith("ConfigError: "))).toEqual([]);
  expect(existsSync(join(cwd, "out"))).toBe(false);
});

describeWithServers("with a cluster, S3 and Route 53", () => {
  test("nothing keeps the process alive after a call", async () => {
    const r53 = await startRoute53();
    onTestFinished(() => r53.stop());
    r53.addZone("example.com");
    const cwd = project("live");
    const config = {
      owner: "test",
      store: `s3://${await createBucket()}/edge`,
      clusters: { live: { kubeconfig: sharedCluster().kubeconfig } },
      pools: { edge: { selector: "pool=none", minNodes: 0, staticIPs: ["192.0.2.1"] } },
      outputs: { ips: { template: "ips.hbs", pool: "edge" } },
      dns: { zones: [{ name: "example.com" }], records: [{ name: "a.example.com", pool: "edge" }] },
    };
    writeFileSync(join(cwd, "kubecast.yaml"), JSON.stringify(config));
    const body = `const { ok, totals } = await sync(await loadConfig("kubecast.yaml"));
      setTimeout(() => process.exit(9), 2000).unref();
      tell([ok, totals.create]);`;
    const env = { ...awsEnv(), AWS_ENDPOINT_URL_ROUTE_53: r53.env.AWS_ENDPOINT_URL_ROUTE_53 };
    expect(await script(cwd, body, env)).toEqual([true, 2]);
  });
});
