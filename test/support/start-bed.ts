// The global setup of the `real` project: one etcd, one kube-apiserver, one moto and one build for all files.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { TestProject } from "vitest/node";
import { installServers } from "./programs.ts";
import { startApiServer, startEtcd, startMoto } from "./servers.ts";
import type { ClusterAccess } from "./test-cluster.ts";

export interface Servers {
  etcdUrl: string;
  motoUrl: string;
  cluster: ClusterAccess;
}

type Build = { dir: string } | { error: string };
type CleanUps = (() => unknown)[];

declare module "vitest" {
  interface ProvidedContext {
    servers: Servers | null;
    build: Build;
  }
}

function tempDir(name: string, cleanUps: CleanUps): string {
  const dir = mkdtempSync(join(tmpdir(), `kubecast-${name}-`));
  cleanUps.push(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

async function build(cleanUps: CleanUps): Promise<Build> {
  const dir = join(tempDir("build", cleanUps), "dist");
  const script = fileURLToPath(new URL("../../infra/build.mjs", import.meta.url));
  return promisify(execFile)(process.execPath, [script, dir]).then(
    () => ({ dir }),
    (error: Error) => ({ error: error.message }),
  );
}

async function startServers(cleanUps: CleanUps): Promise<Servers | null> {
  const problem = installServers();
  if (problem) {
    if (process.env.CI === "true") throw new Error(`CI must run the tests that need servers. ${problem}`);
    console.warn(`Skipping the tests that need servers. ${problem}`);
    return null;
  }
  const etcd = await startEtcd();
  cleanUps.push(etcd.stop);
  const moto = await startMoto();
  cleanUps.push(moto.stop);
  const { stop, ...cluster } = await startApiServer(etcd.url);
  cleanUps.push(stop);
  return { etcdUrl: etcd.url, motoUrl: moto.url, cluster };
}

export default async function startBed(project: TestProject): Promise<() => Promise<void>> {
  const cleanUps: CleanUps = [];
  const tearDown = async () => {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  };
  // Under a fresh HOME, `serverless` spends most of its time compiling its own schema.
  process.env.SLS_SCHEMA_CACHE_BASE_DIR = tempDir("schemas", cleanUps);
  // It would wait five seconds between looks at a stack, which moto makes at once.
  process.env.SLS_AWS_MONITORING_FREQUENCY = "200";
  const building = build(cleanUps);
  try {
    project.provide("servers", await startServers(cleanUps));
  } catch (error) {
    await building;
    await tearDown();
    throw error;
  }
  project.provide("build", await building);
  return tearDown;
}
