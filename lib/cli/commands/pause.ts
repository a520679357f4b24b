import { isS3Url } from "../../aws/s3-url.ts";
import { setPause } from "../../pass/state/pause.ts";
import { ConfigError } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { printable } from "../../util/printable.ts";
import { newCommand } from "../arguments.ts";
import { existingStore, type StoreFlags, withStoreOptions } from "../chosen-store.ts";
import { exitStatus } from "../exit-status.ts";
import { log } from "../terminal.ts";

const longestReason = 1000;

export async function run(args: string[]): Promise<number> {
  const flags = withStoreOptions(
    newCommand("kubecast pause", "Stop every pass on this store from writing, until resume.", [
      'kubecast pause --reason "cluster upgrade"',
      "kubecast pause --store s3://acme-edge/prod   # needs no config",
    ]),
  )
    .option("--reason <text>", "shown in every report while the pause lasts")
    .parse(args, { from: "user" })
    .opts<StoreFlags & { reason?: string }>();
  const reason = flags.reason?.trim() || undefined;
  if (reason && reason.length > longestReason)
    throw new ConfigError(`--reason may have at most ${longestReason} characters`);

  const store = await existingStore(flags);
  const before = await setPause(
    store,
    { since: new Date().toISOString(), reason },
    AbortSignal.timeout(60_000),
  );
  const state = before ? `have been paused since ${before.since}` : "are paused";
  await print(`${printable(`Writes ${state} for ${store.location}. kubecast resume restarts them.`)}\n`);
  if (!isS3Url(store.location))
    log(
      "warning",
      "this store is a folder, so deployed functions go on; to stop them, give --store s3://BUCKET/PREFIX",
    );
  return exitStatus.done;
}
