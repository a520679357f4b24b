// Runs one build of kubecast in a project's folder. The recorder gives it the release, and the tests today's build.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { pathToFileURL } from "node:url";
import { parse } from "yaml";
import { startAwsProxy } from "../support/aws-proxy.ts";
import { startRoute53 } from "../support/route53/index.ts";
import { dummyAwsEnv } from "../support/servers.ts";
import { startNeighbours } from "./neighbours.ts";

export type Stage = Awaited<ReturnType<typeof startStage>>;
export interface Bucket {
  endpoint: string;
  name: string;
}

/** The stage's clock stands still, this many minutes after the recordings begin. */
export const timeAt = (minute: number) => new Date(Date.UTC(2025, 0, 1) + minute * 60_000).toISOString();

const invoker = `
const [file, event] = process.argv.slice(1);
const { handler } = await import(file);
const context = { awsRequestId: "request-1", getRemainingTimeInMillis: () => 170000 };
const outcome = await handler(JSON.parse(event), context).then((result) => ({ result }), (error) => ({ error: error.message }));
process.stdout.write(JSON.stringify(outcome) + "\\n", () => process.exit());`;

export const jsonLines = (text: string) => (text.match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));

/** The store is `bucket`, or else the folder `out`. */
export async function startStage(dist: string, folder: string, bucket?: Bucket) {
  const route53 = await startRoute53();
  const neighbours = await startNeighbours(folder);
  const aws = await startAwsProxy(bucket?.endpoint, { route53: route53.endpoint }, ({ service }) =>
    bucket || service === "route53" ? undefined : { status: 403, body: "" },
  );
  const stops = [aws.stop, neighbours.stop, route53.stop];

  function start(args: string[], env: object = {}) {
    const preload = new URL("preload.mjs", import.meta.url).href;
    const child = spawn(process.execPath, ["--import", preload, ...args], {
      cwd: folder,
      stdio: ["ignore", "pipe", "pipe"],
      env: {
        ...dummyAwsEnv(aws.url),
        PATH: process.env.PATH,
        HOME: folder,
        TZ: "UTC",
        KUBECONFIG: join(folder, "kubeconfig.yaml"),
        KUBECAST_STORE: bucket ? `s3://${bucket.name}/prod` : "out",
        KUBECAST_DEPLOYMENT: "edge-prod",
        KUBECAST_TEST_NOW: timeAt(stage.minute),
        KUBECAST_TEST_PORT: String(neighbours.port),
        ANY_CA: rootCertificates[0],
        WEBHOOK_URL: `${neighbours.url}/webhook`,
        ...env,
      },
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const ended = once(child, "close").then(([status]) => ({ status, ...output }));
    stops.unshift(() => child.kill("SIGKILL") && ended);
    return { output, ended };
  }

  const stage = {
    folder,
    bucket,
    route53,
    aws,
    refused: neighbours.refused,
    notices: neighbours.notices,
    minute: 0,

    startCli: (...args: string[]) => start([join(dist, "cli.mjs"), ...args]),
    cli: (...args: string[]) => stage.startCli(...args).ended,
    async json(...args: string[]) {
      const { stdout, stderr } = await stage.cli(...args, "--json");
      if (!stdout) throw new Error(`kubecast ${args.join(" ")} printed nothing: ${stderr}`);
      return JSON.parse(stdout);
    },

    startFunction(name: string, event: unknown, env?: object) {
      const file = pathToFileURL(join(dist, `functions/${name}.mjs`)).href;
      return start(["--input-type=module", "--eval", invoker, file, JSON.stringify(event)], env);
    },
    /** Gives `result` or `error`, and the `lines` of its log and metrics. */
    async invoke(name: string, event: unknown = {}, env?: object) {
      const { status, stdout, stderr } = await stage.startFunction(name, event, env).ended;
      if (status !== 0) throw new Error(`${name} crashed: ${stderr}`);
      return { ...jsonLines(stdout).at(-1), lines: jsonLines(stdout + stderr) };
    },

    read: (file: string) => readFileSync(join(folder, file), "utf8"),
    edit(file: string, change: (data) => unknown): void {
      // Through JSON, so that a change to an anchor's value leaves its aliases alone.
      const data = JSON.parse(JSON.stringify(parse(stage.read(file), { merge: true })));
      change(data);
      writeFileSync(join(folder, file), JSON.stringify(data));
    },
    async stop(): Promise<void> {
      for (const stop of stops) await stop();
    },
  };
  return stage;
}

/** Runs each function of a deployment that has the schedule `big`, with the variables that the plugin gives it. */
export async function invokeSplit(stage: Stage) {
  const env = { KUBECAST_FUNCTIONS: "render,render-big,dns", KUBECAST_TICK_GAP: "60s" };
  const [render, big, dns] = await Promise.all([
    stage.invoke("render", {}, env),
    stage.invoke("render", {}, { ...env, KUBECAST_SCHEDULE: "big" }),
    stage.invoke("dns", {}, env),
  ]);
  return { render, big, dns };
}
