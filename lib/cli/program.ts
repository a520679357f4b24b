import { CommanderError } from "commander";
import { version } from "../../package.json";
import { ConfigError, messageOf } from "../util/errors.ts";
import { newCommand } from "./arguments.ts";
import { commands } from "./commands.ts";
import { exitStatus, log } from "./terminal.ts";

const examples = [
  "kubecast plan                      # what would change, by ./kubecast.yaml",
  "kubecast sync -c prod.yaml         # change it",
  "kubecast snapshot > cluster.yaml   # save what the config reads",
  "kubecast render nginx.conf.hbs --snapshot cluster.yaml",
  "kubecast help plan                 # a command's options, which follow its name",
];

async function dispatch(args: string[]): Promise<number> {
  const [name, ...rest] = args[0] === "help" ? [...args.slice(1, 2), "--help"] : args;
  for (const [known, , load] of commands) {
    if (known === name) return (await load()).run(rest);
  }
  const about = "Publish a Kubernetes cluster's state to files in S3 and records in Route 53.";
  const overview = newCommand("kubecast", about, examples).version(version).helpCommand(false);
  for (const [known, summary] of commands) overview.command(known).summary(summary);
  // With no command to run, this ends in the help, the version or a usage error.
  overview.parse(name === undefined ? [] : [name], { from: "user" });
  return overview.help({ error: true });
}

function statusAfter(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? exitStatus.done : exitStatus.usage;
  log("error", messageOf(error));
  return error instanceof ConfigError ? exitStatus.usage : exitStatus.failed;
}

/** Runs one command line and ends the process. */
export async function runProgram(args: string[]): Promise<never> {
  const streams = [process.stdout, process.stderr];
  // `print` reports a failed write to its caller; a log line that cannot be written has nowhere to go.
  for (const stream of streams) stream.on("error", () => {});
  const status = await dispatch(args).catch(statusAfter);
  await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write("", flushed))));
  // A timer or socket left open by a user's helpers module must not keep a finished command alive.
  process.exit(status);
}
