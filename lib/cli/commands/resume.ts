import { setPause } from "../../pass/state/pause.ts";
import { print } from "../../util/print.ts";
import { printable } from "../../util/printable.ts";
import { newCommand } from "../arguments.ts";
import { existingStore, type StoreFlags, withStoreOptions } from "../chosen-store.ts";
import { exitStatus } from "../exit-status.ts";

export async function run(args: string[]): Promise<number> {
  const flags = withStoreOptions(
    newCommand("kubecast resume", "Let passes write again after a pause.", [
      "kubecast plan && kubecast resume   # see first what the next pass will write",
    ]),
  )
    .parse(args, { from: "user" })
    .opts<StoreFlags>();

  const store = await existingStore(flags);
  const before = await setPause(store, undefined, AbortSignal.timeout(60_000));
  const state = before ? `resume with the next pass, after a pause since ${before.since}` : "are not paused";
  await print(`${printable(`Writes for ${store.location} ${state}.`)}\n`);
  return exitStatus.done;
}
