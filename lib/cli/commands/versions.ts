import { print } from "../../util/print.ts";
import { printable, printableJson } from "../../util/printable.ts";
import { newCommand } from "../arguments.ts";
import { historyOf, type StoreFlags, withStoreOptions } from "../chosen-store.ts";
import { exitStatus } from "../exit-status.ts";

export async function run(args: string[]): Promise<number> {
  const command = withStoreOptions(
    newCommand("kubecast versions", "List an output's S3 versions, newest first.", [
      "kubecast versions haproxy.cfg",
      "kubecast versions haproxy.cfg --store s3://acme-edge/prod --json",
    ]),
  )
    .argument("<key>", "the output")
    .option("--json", "print the list as JSON")
    .parse(args, { from: "user" });
  const flags = command.opts<StoreFlags & { json?: boolean }>();
  const [key = ""] = command.args;

  const { versions, pinned } = await (await historyOf(key, flags)).list();
  const width = versions.reduce((widest, { version }) => Math.max(widest, version.length), 0);
  const lines = versions.map(({ version, writtenAt, bytes, live }) => {
    const copy = pinned ? `live: the pinned copy, since ${pinned.since}` : "live";
    const note = live ? copy : version === pinned?.version ? "pinned" : "";
    return `${printable([version.padEnd(width), writtenAt, `${bytes} B`.padStart(10), note].join("  ").trimEnd())}\n`;
  });
  await print(flags.json ? printableJson({ version: 1, key, pinned, versions }) : lines.join(""));
  return exitStatus.done;
}
