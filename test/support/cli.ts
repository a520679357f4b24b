import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { distDir } from "./bed.ts";
import { childEnv } from "./child-env.ts";

export interface CliResult {
  status: number | null;
  stdout: string;
  stderr: string;
}

interface CliOptions {
  cwd?: string;
  /** Added to the test's own environment, which isolate.ts has made safe. */
  env?: NodeJS.ProcessEnv;
  input?: string;
}

/** Runs the built CLI without blocking, so that servers inside the test process can answer it. */
export async function kubecast(args: string[], { cwd, env, input }: CliOptions = {}): Promise<CliResult> {
  const child = spawn(process.execPath, [join(distDir(), "cli.mjs"), ...args], {
    cwd,
    env: childEnv(env),
    timeout: 170_000,
    killSignal: "SIGKILL",
  });
  child.stdin.end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status, stdout, stderr };
}
