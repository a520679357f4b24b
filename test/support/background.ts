import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { distDir } from "./bed.ts";
import { childEnv } from "./child-env.ts";

interface Options {
  cwd: string;
  env?: NodeJS.ProcessEnv;
}

/** A program that runs beside a test, and gets a TERM when the test ends. */
export function inBackground(program: string, args: string[], { cwd, env }: Options) {
  const child = spawn(program, args, {
    cwd,
    env: childEnv(env),
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const exited = once(child, "exit");
  /** Gives the exit status. */
  async function stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    child.kill(signal);
    return (await exited)[0];
  }
  onTestFinished(async () => void (await stop()));
  return { child, stop, log: () => log };
}

export function kubecastInBackground(args: string[], options: Options) {
  return inBackground(process.execPath, [join(distDir(), "cli.mjs"), ...args], options);
}

/** `expect.poll`, patient enough for a busy machine. */
export function eventually<Value>(read: () => Value) {
  return expect.poll(read, { timeout: 60_000, interval: 50 });
}
