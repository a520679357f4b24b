import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { newCommand } from "../../lib/cli/arguments.ts";
import { variablesIn } from "../../lib/drop-in/equal-config.ts";
import { parseGoFlags, parsePeriod } from "../../lib/drop-in/go-flags.ts";
import { translateKubeTemplate } from "../../lib/drop-in/kube-template-config.ts";
import { translateNodeWatcher } from "../../lib/drop-in/node-watcher-config.ts";
import { configOf } from "../../lib/drop-in/prepare.ts";
import { openStateFolder } from "../../lib/drop-in/stores.ts";
import { tempProject } from "../support/project.ts";

test.each([
  ["-name x", { name: "x" }],
  ["--name=a=b -on", { name: "a=b", on: true }],
  ["-n=2 --log_dir /d", { name: "2", logDir: "/d" }],
  ["-n2 --on=false", { name: "2", on: false }],
  ["-name -on", { name: "-on" }],
  ["--name= -on=True", { name: "", on: true }],
])("Go's flags: %s", (line, flags) => {
  const command = newCommand("t", "", []).option("-n, --name <x>").option("--log-dir <x>").option("--on");
  expect(parseGoFlags(command, line.split(" "))).toEqual(flags);
});

test.each([
  ["1m30s", 90_000],
  [".5s", 500],
  ["1500us", 2],
  ["1ns", 1],
  ["0", 0],
  [20, 20_000],
  ["-1s", 0],
  ["1d", undefined],
  ["", undefined],
])("Go's duration %j", (text, ms) => expect(parsePeriod(text)).toBe(ms));

describe("kube-template", () => {
  const translate = (flags, data?) =>
    translateKubeTemplate({ template: ["t:o:go"], ...flags }, data && { location: "k.yaml", data }, "/w");

  test("defaults", () => {
    const translation = translate({});
    expect(configOf(translation)).toMatchObject({
      store: "/w",
      dropIn: true,
      clusters: { default: { server: "http://127.0.0.1:8080/" } },
      outputs: {
        o: { template: "/w/t", engine: "go", raw: true, allowEmpty: true, allowSecrets: true, mode: 0o644 },
      },
      watch: { poll: 15_000, resync: 15_000 },
    });
    expect(translation).toMatchObject({ follows: true, logLevel: "info", warnings: [] });
  });

  test.each([
    [{}, { Master: "file:1" }, { server: "http://file:1" }],
    [{ master: "https://flag" }, { master: "https://file" }, { server: "https://flag" }],
    [{ master: "https://flag", kubeConfig: "k" }, {}, { kubeconfig: "/w/k" }],
    [{ kubeConfig: "k", guessKubeApiSettings: true }, {}, { inCluster: true }],
  ])("connects by %j over %j", (flags, file, cluster) => {
    expect(translate(flags, file).document.clusters).toEqual({ default: cluster });
  });

  test.each([
    [{}, { "poll-period": "1m" }, { poll: "60s", resync: "60s" }],
    [{}, { "poll-period": "1m", "poll-time": "2s" }, { poll: "2s", resync: "2s" }],
    [{ pollPeriod: 10 }, { "poll-time": "2s" }, { poll: "100ms", resync: "100ms" }],
    [{}, { "poll-period": 0 }, { resync: "0s" }],
  ])("polls by %j over %j", (flags, file, watch) => {
    expect(translate(flags, file).document.watch).toEqual(watch);
  });

  test.each([
    [{}, undefined, ["24d", "15s"]],
    [{}, 3, ["24d", "3s"]],
    [{ commandTimeout: 2000 }, undefined, ["2s", "2s"]],
    [{ commandTimeout: 2000 }, "0", ["2s", "24d"]],
  ])("times commands by %j and an entry's %j", (flags, own, timeouts) => {
    const templates = [{ path: "u", output: "p", command: "x", "command-timeout": own ?? null }];
    const { outputs } = translate(flags, { templates }).document;
    expect(Object.values(outputs).map(({ timeout }) => timeout)).toEqual(timeouts);
  });

  test.each([
    [{ v: "2" }, "debug"],
    [{ stderrthreshold: "ERROR" }, "info"],
    [{ logtostderr: false }, "error"],
    [{ logtostderr: false, stderrthreshold: "1" }, "warn"],
    [{ logtostderr: false, alsologtostderr: true }, "info"],
  ])("logs by %j", (flags, level) => expect(translate(flags).logLevel).toBe(level));

  test("splits --template, lets it beat the file, and says what it skips", () => {
    const flags = { template: ['a:x/a:curl "h:1",b:y/b', '"c:c:echo 1,""2"""'], leftDelimiter: "[[" };
    const file = { templates: [{ path: "a", output: "other" }, { path: "d" }], mastr: "x" };
    const { document, warnings } = translate(flags, file);
    expect(Object.entries(document.outputs).map(([key, { reload }]) => [key, reload])).toEqual([
      ["x/a", 'curl "h:1"'],
      ["y/b", undefined],
      ["c", 'echo 1,"2"'],
    ]);
    expect(document.outputs.c?.delimiters).toEqual(["[[", "}}"]);
    expect(warnings.join("\n")).toMatch(
      /"mastr" is ignored.*master.*\na is listed twice.*\n.*"d" is skipped/,
    );
  });

  test("takes paths that no key could name", () => {
    const files = ["/_kubecast/a", "/etc/a\\b", "/etc/A", "/etc/a", "/__proto__"];
    const translation = translate({ template: files.map((file, index) => `t${index}:../w/..${file}`) });
    const keys = Object.keys(configOf(translation).outputs);
    expect(keys.map((key) => translation.paths.get(key))).toEqual(files);
  });

  test.each([
    [{ template: [] }, {}, "no templates"],
    [{}, { "poll-period": "soon" }, "k.yaml: poll-period: expected a duration"],
    [{}, { templates: "a" }, "k.yaml: templates: expected a list"],
  ])("refuses %j with %j", (flags, file, message) => expect(() => translate(flags, file)).toThrow(message));
});

describe("node-watcher", () => {
  const required = { templatePath: "t", outputPath: "out/o", command: "/bin/re load" };
  const translate = (flags, data, inCluster = false) =>
    translateNodeWatcher(
      flags,
      { location: "c.yaml", data: { ...required, ...data } },
      { cwd: "/w", inCluster },
    );

  test("defaults", () => {
    const translation = translate({}, { staticIPs: null });
    expect(configOf(translation)).toMatchObject({
      store: "/w/out",
      pools: { nodes: { minNodes: 1, includeNotReady: true, includeCordoned: true } },
      outputs: { o: { engine: "go", reload: ["/bin/re load", "out/o"], rollback: false, timeout: 30_000 } },
      watch: { resync: 300_000 },
    });
    expect(translation).toMatchObject({ listen: { host: "127.0.0.1", port: 8089 }, logLevel: "info" });
    expect(translate({}, {}, true).document.clusters).toEqual({ default: { inCluster: true } });
  });

  test("flags beat the file, unless they are empty", () => {
    const file = {
      kubeConfig: "a",
      logLevel: "warn",
      metricsAddr: "h:1",
      minNodeCount: 0,
      resyncInterval: 0,
    };
    expect(translate({ output: "/o", kubeconfig: "b", logLevel: "", metricsAddr: ":2" }, file)).toMatchObject(
      {
        document: {
          store: "/",
          clusters: { default: { kubeconfig: "/w/b" } },
          pools: { nodes: { minNodes: 0 } },
          watch: { resync: "0s" },
        },
        listen: { host: undefined, port: 2 },
        logLevel: "warn",
      },
    );
  });

  test.each([
    [{ command: null }, "command is required; set it in c.yaml"],
    [{ minNodeCount: -1 }, "c.yaml: minNodeCount: must be at least 0"],
    [{ metricsAddr: "here" }, "metricsAddr: Expected [HOST:]PORT"],
  ])("refuses %j", (file, message) => expect(() => translate({}, file)).toThrow(message));
});

test("the printed config lists the variables that a template names", () => {
  expect(variablesIn('{{env "A"}} {{"B" | env}} {{expandenv "$C/$D"}} {{$env}} $E')).toEqual([
    "A",
    "B",
    "C",
    "D",
  ]);
});

test("state goes to the first place that can be written, and last beside the output", async () => {
  const root = tempProject({ file: "" });
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["STATE_DIRECTORY", "XDG_STATE_HOME", "HOME"]) vi.stubEnv(name, join(root, "file"));
  vi.stubEnv("TMPDIR", root);
  expect(await openStateFolder("/s", "/s/o")).toContain(join(root, "kubecast-"));
  vi.stubEnv("TMPDIR", join(root, "file"));
  expect(await openStateFolder("/s", "/s/o")).toBe("/s/.kubecast-state");
});
