import type { Command } from "commander";
import { isInternalKey, keyProblem } from "../../config/store-keys.ts";
import { History } from "../../operations/pins.ts";
import { ConfigError } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { printable, printableJson } from "../../util/printable.ts";
import { newCommand } from "../arguments.ts";
import { storeLocation, withStoreOptions } from "../chosen-store.ts";
import { exitStatus, printLine } from "../terminal.ts";

function outputCommand(name: string, description: string, examples: string[]): Command {
  return withStoreOptions(newCommand(name, description, examples)).argument("<key>", "the output");
}

async function historyOf(command: Command, args: string[]): Promise<History> {
  const [key = ""] = command.parse(args, { from: "user" }).args;
  const problem = isInternalKey(key) ? "it is kubecast's own" : keyProblem(key);
  if (problem) throw new ConfigError(`${JSON.stringify(key)} is no output's key: ${problem}`);
  return new History(await storeLocation(command.opts()), key);
}

export async function versions(args: string[]): Promise<number> {
  const command = outputCommand("kubecast versions", "List an output's S3 versions, newest first.", [
    "kubecast versions haproxy.cfg",
    "kubecast versions haproxy.cfg --store s3://acme-edge/prod --json",
  ]).option("--json", "print the list as JSON");

  const { versions, pinned } = await (await historyOf(command, args)).list();
  const width = versions.reduce((widest, { version }) => Math.max(widest, version.length), 0);
  const lines = versions.map(({ version, writtenAt, bytes, live }) => {
    const copy = pinned ? `live: the pinned copy, since ${pinned.since}` : "live";
    const note = live ? copy : version === pinned?.version ? "pinned" : "";
    return `${printable([version.padEnd(width), writtenAt, `${bytes} B`.padStart(10), note].join("  ").trimEnd())}\n`;
  });
  const [key] = command.args;
  await print(command.opts().json ? printableJson({ version: 1, key, pinned, versions }) : lines.join(""));
  return exitStatus.done;
}

export async function pin(args: string[]): Promise<number> {
  const about = "Make one version of an output live, and keep it so until unpin.";
  const command = outputCommand("kubecast pin", about, [
    "kubecast pin haproxy.cfg           # keep what is live now",
    "kubecast pin haproxy.cfg VERSION   # go back to one that versions lists",
  ]).argument("[version]", "an S3 version id (default: the live version)");

  const history = await historyOf(command, args);
  const { version } = await history.pin(command.args[1], new Date());
  await printLine(`${history.url} is pinned to version ${version}. kubecast unpin releases it.`);
  return exitStatus.done;
}

export async function unpin(args: string[]): Promise<number> {
  const about = "Let passes write a pinned output again.";
  const history = await historyOf(
    outputCommand("kubecast unpin", about, ["kubecast unpin haproxy.cfg"]),
    args,
  );
  const wasPinned = await history.unpin();
  const state = wasPinned ? "is no longer pinned. The next pass brings it up to date" : "is not pinned";
  await printLine(`${history.url} ${state}.`);
  return exitStatus.done;
}
