import { print } from "../../util/print.ts";
import { printable } from "../../util/printable.ts";
import { newCommand } from "../arguments.ts";
import { historyOf, type StoreFlags, withStoreOptions } from "../chosen-store.ts";
import { exitStatus } from "../exit-status.ts";

export async function run(args: string[]): Promise<number> {
  const command = withStoreOptions(
    newCommand("kubecast unpin", "Let passes write a pinned output again.", ["kubecast unpin haproxy.cfg"]),
  )
    .argument("<key>", "the output")
    .parse(args, { from: "user" });
  const [key = ""] = command.args;

  const history = await historyOf(key, command.opts<StoreFlags>());
  const state = (await history.unpin())
    ? "is no longer pinned. The next pass brings it up to date"
    : "is not pinned";
  await print(`${printable(history.url)} ${state}.\n`);
  return exitStatus.done;
}
