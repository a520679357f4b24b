import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { messageOf } from "../util/errors.ts";
import type { Command, CommandRun, InstallFile, InstallOptions } from "./types.ts";

const defaultTimeoutMs = 60_000;
const longestTimerMs = 2 ** 31 - 1;
const killAfterMs = 2000;
const drainMs = 100;
const longestLine = 2000;
const mostLines = 1000;
const linesInFailure = 5;

export interface CommandOptions extends InstallOptions {
  /** What it prints may quote a Secret. */
  secret: boolean;
}

interface Job {
  kind: CommandRun["kind"];
  command: Command;
  files: InstallFile[];
  /** The file that `{}` stands for, and the prefix by which it differs from the live one. */
  staged?: { root: string; path: string };
}

interface Ending {
  failure?: string;
  timedOut: boolean;
}

/** Gives why it failed, with the end of its output, or undefined if it passed. */
export async function runCommand(job: Job, options: CommandOptions): Promise<string | undefined> {
  const { kind, files, staged } = job;
  const run = { kind, command: [job.command].flat().join(" "), paths: files.map(({ path }) => path) };
  const tail: string[] = [];
  let lines = 0;
  function onLine(printed: string): void {
    lines++;
    if (options.secret) return;
    const line = staged ? printed.replaceAll(staged.root, "") : printed;
    if (lines <= mostLines) options.onOutput?.(line, run);
    if (line.trim() && tail.push(line) > linesInFailure) tail.shift();
  }

  const startedAt = performance.now();
  const ending = await execute(job, options.cwd, onLine).catch(
    (error: unknown): Ending => ({ failure: `could not start (${messageOf(error)})`, timedOut: false }),
  );
  if (options.secret && lines > 0) tail.push("its output is hidden, as it may quote a Secret");
  else if (lines > mostLines) options.onOutput?.(`(${lines - mostLines} more lines are left out)`, run);
  options.onCommand?.({ ...run, ...ending, ok: !ending.failure, ms: performance.now() - startedAt });
  const subject = kind === "check" ? `the check of ${run.paths[0]}` : "the reload";
  return ending.failure && [`${subject} ${ending.failure}`, ...tail].join("\n");
}

async function execute(job: Job, cwd: string | undefined, onLine: (line: string) => void): Promise<Ending> {
  const timeoutMs = job.files.reduce((most, file) => Math.max(most, file.timeoutMs ?? defaultTimeoutMs), 0);
  const [program = "", ...args] = argvOf(job.command, job.staged?.path);
  const env = { ...process.env, [stagedVariable]: job.staged?.path };
  // Detached, it leads a process group of its own, and the terminal's Ctrl-C does not cut it short.
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  const readers = [child.stdout, child.stderr].map((pipe) => readLines(pipe as Socket, onLine));
  const closed = once(child, "close");
  const signalGroup = (signal: NodeJS.Signals): void => {
    try {
      process.kill(-Number(child.pid), signal);
    } catch {
      // It has ended already.
    }
  };

  let timedOut = false;
  let timer = setTimeout(
    () => {
      timedOut = true;
      signalGroup("SIGTERM");
      timer = setTimeout(() => signalGroup("SIGKILL"), killAfterMs);
    },
    Math.min(timeoutMs, longestTimerMs),
  );
  const [status, signal] = await once(child, "exit");
  clearTimeout(timer);
  if (timedOut) signalGroup("SIGKILL");

  // A daemon that it started may hold the pipes for ever.
  await Promise.race([
    closed,
    new Promise((done) => (timer = setTimeout(() => setImmediate(done), drainMs))),
  ]);
  clearTimeout(timer);
  for (const finish of readers) finish();

  if (timedOut) return { failure: `timed out after ${timeoutMs / 1000}s`, timedOut };
  if (status === 0) return { timedOut };
  return { failure: signal ? `was ended by ${signal}` : `exited with status ${status}`, timedOut };
}

/** Gives the function that ends the reading. */
function readLines(pipe: Socket, onLine: (line: string) => void): () => void {
  let partial = "";
  function onData(text: string): void {
    const lines = (partial + text).split(/\r?\n/).map((line) => line.slice(0, longestLine));
    partial = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  }
  pipe.setEncoding("utf8").on("data", onData);
  return () => {
    if (partial) onLine(partial);
    // Closing it would kill a daemon at its next write.
    if (!pipe.destroyed) pipe.off("data", onData).resume().unref();
  };
}

/** The shell gets the path from this variable, so no character in it is ever parsed. */
const stagedVariable = "KUBECAST_STAGED";

/** The program and its arguments, with `{}` standing for `staged` if that is given. */
function argvOf(command: Command, staged?: string): string[] {
  if (typeof command === "string") return ["/bin/sh", "-c", staged ? withVariable(command) : command];
  return command.map((word) => (staged ? word.split("{}").join(staged) : word));
}

/** `{}` becomes one word whether it stands bare, in single or double quotes, or in a substitution. */
function withVariable(script: string): string {
  const variable = `\${${stagedVariable}}`;
  const open: string[] = [];
  return script.replace(/\{\}|\\[\\"$`]|\\?'|\$\(|["`()]/g, (token) => {
    const inside = open.at(-1);
    if (token === "{}")
      return inside === '"' ? variable : inside === "'" ? `'"${variable}"'` : `"${variable}"`;
    if (inside === "'") {
      if (token.endsWith("'")) open.pop();
    } else if (token === inside) open.pop();
    else if (token === "$(" || (token === "(" && inside !== '"')) open.push(")");
    else if (token === '"' || token === "`" || (token === "'" && inside !== '"')) open.push(token);
    return token;
  });
}
