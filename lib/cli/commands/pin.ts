import { print } from "../../util/print.ts";
import { printable } from "../../util/printable.ts";
import { newCommand } from "../arguments.ts";
import { historyOf, type StoreFlags, withStoreOptions } from "../chosen-store.ts";
import { exitStatus } from "../exit-status.ts";

export async function run(args: string[]): Promise<number> {
  const command = withStoreOptions(
    newCommand("kubecast pin", "Make one version of an output live, and keep it so until unpin.", [
      "kubecast pin haproxy.cfg           # keep what is live now",
      "kubecast pin haproxy.cfg VERSION   # go back to one that versions lists",
    ]),
  )
    .argument("<key>", "the output")
    .argument("[version]", "an S3 version id (default: the live version)")
    .parse(args, { from: "user" });
  const [key = "", version] = command.args;

  const history = await historyOf(key, command.opts<StoreFlags>());
  const pin = await history.pin(version, new Date());
  await print(
    `${printable(`${history.url} is pinned to version ${pin.version}. kubecast unpin releases it.`)}\n`,
  );
  return exitStatus.done;
}
