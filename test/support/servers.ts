// Starts real servers on loopback. Nothing here depends on vitest, so the benchmark can use it too.
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "./programs.ts";
import { type ClusterAccess, TestCluster } from "./test-cluster.ts";

export interface Server {
  url: string;
  stop(): Promise<void>;
}

const startTimeoutMs = 180_000;

// The server dies when our end of its stdin closes, so it cannot outlive us even if we are killed.
const dieWithParent = 'exec 3<&0; (read -r _ <&3; kill -KILL $$) >/dev/null 2>&1 & exec "$@" </dev/null';

/** Below the range that the system hands out, or another file's `listen(0)` could take one before its server does. */
export async function freePorts(count: number): Promise<number[]> {
  const ports = new Set<number>();
  while (ports.size < count) {
    const port = randomInt(10_000, 32_768);
    const listener = createServer().listen(port, "127.0.0.1");
    try {
      await once(listener, "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") continue;
      throw error;
    }
    await once(listener.close(), "close");
    ports.add(port);
  }
  return [...ports];
}

async function launch(
  program: string,
  args: string[],
  dir: string,
  isReady: () => Promise<boolean>,
  env = {},
) {
  const child = spawn("sh", ["-c", dieWithParent, "sh", findProgram(program) ?? program, ...args], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, TMPDIR: dir, ...dummyAwsEnv("http://127.0.0.1:1"), ...env },
    stdio: ["pipe", "ignore", "pipe"],
  });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log = (log + chunk).slice(-4000);
  });
  const closed = once(child, "close");
  const stop = async () => {
    child.kill("SIGKILL");
    await closed;
    rmSync(dir, { recursive: true, force: true });
  };
  const deadline = Date.now() + startTimeoutMs;
  while (!(await isReady().catch(() => false))) {
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`${program} did not start. Its log ends:\n${log}`);
    }
    await sleep(100);
  }
  return stop;
}

const tempDir = (name: string) => mkdtempSync(join(tmpdir(), `kubecast-${name}-`));
const answers = (url: string) => async () => (await fetch(url, { signal: AbortSignal.timeout(5000) })).ok;

/** An environment in which every AWS client talks to `endpoint` and nothing else. */
export function dummyAwsEnv(endpoint: string): Record<string, string> {
  return {
    AWS_ACCESS_KEY_ID: "testing",
    AWS_SECRET_ACCESS_KEY: "testing",
    AWS_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: endpoint,
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
  };
}

export async function startEtcd(): Promise<Server> {
  const [url, peerUrl] = (await freePorts(2)).map((port) => `http://127.0.0.1:${port}`) as [string, string];
  const args = [
    "--data-dir=data",
    "--unsafe-no-fsync",
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
  ];
  return { url, stop: await launch("etcd", args, tempDir("etcd"), answers(`${url}/health`)) };
}

export async function startMoto(): Promise<Server> {
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const args = ["-H", "127.0.0.1", "-p", String(port)];
  return { url, stop: await launch("moto_server", args, tempDir("moto"), answers(`${url}/moto-api/`)) };
}

/** Unlike moto, it checks a condition and writes in one step. `env` points AWS clients at it. */
export async function startMinio(): Promise<Server & { env: Record<string, string> }> {
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const env = { ...dummyAwsEnv(url), AWS_SECRET_ACCESS_KEY: randomUUID() };
  const settings = {
    MINIO_ROOT_USER: env.AWS_ACCESS_KEY_ID,
    MINIO_ROOT_PASSWORD: env.AWS_SECRET_ACCESS_KEY,
    MINIO_UPDATE: "off",
    MINIO_BROWSER: "off",
  };
  const args = ["server", "--address", `127.0.0.1:${port}`, "data"];
  const isReady = answers(`${url}/minio/health/cluster`);
  return { url, env, stop: await launch("minio", args, tempDir("minio"), isReady, settings) };
}

/** Each call makes an empty cluster, under a prefix of its own in the given etcd. */
export async function startApiServer(
  etcdUrl: string,
  flags: string[] = [],
): Promise<TestCluster & { stop(): Promise<void> }> {
  const dir = tempDir("apiserver");
  const [port] = await freePorts(1);
  const cluster = new TestCluster({
    server: `https://127.0.0.1:${port}`,
    caFile: join(dir, "apiserver.crt"),
    adminToken: randomUUID(),
    kubeconfig: join(dir, "kubeconfig"),
  });
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(join(dir, "accounts.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(join(dir, "tokens.csv"), `${cluster.adminToken},admin,1,system:masters\n`);
  writeKubeconfig(cluster);
  const args = [
    `--etcd-servers=${etcdUrl}`,
    `--etcd-prefix=/${randomUUID()}`,
    `--cert-dir=${dir}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    `--secure-port=${port}`,
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--service-account-key-file=accounts.key",
    "--service-account-signing-key-file=accounts.key",
    `--service-account-issuer=${cluster.server}`,
    "--service-cluster-ip-range=10.96.0.0/16",
    "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
    ...flags,
  ];
  const stop = await launch("kube-apiserver", args, dir, async () => {
    await cluster.request("GET", "/readyz");
    await cluster.request("GET", "/api/v1/namespaces/default");
    return true;
  });
  return Object.assign(cluster, { stop });
}

function writeKubeconfig({ server, caFile, adminToken, kubeconfig }: ClusterAccess): void {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster: { server, "certificate-authority": caFile } }],
    users: [{ name: "admin", user: { token: adminToken } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "admin" } }],
    "current-context": "test",
  };
  writeFileSync(kubeconfig, JSON.stringify(config, null, 2));
}
