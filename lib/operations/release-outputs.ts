import type { Config } from "../config/schema/config.ts";
import { isInternalKey } from "../config/store-keys.ts";
import { openStore } from "../store/open.ts";
import { messageOf } from "../util/errors.ts";
import { failure, type Problem } from "../util/problems.ts";
import { afterLostRace, retry } from "../util/retry.ts";

interface Options {
  keys: readonly string[];
  /** Those that were asked for by key, so that it is a fault if they are not ours. */
  named: readonly string[];
  to?: string;
  dryRun: boolean;
}

/** Gives outputs up, or hands them on. Their content stays. One that has left the config is marked as retired. */
export async function releaseOutputs(
  { store: location, owner, outputs }: Config,
  { keys, named, to, dryRun }: Options,
): Promise<{ released: string[]; problems: Problem[] }> {
  const { signal } = new AbortController();
  const store = openStore(location);
  const released: string[] = [];
  const problems: Problem[] = [];

  async function release(key: string): Promise<void> {
    if (isInternalKey(key)) throw new Error("it is kubecast's own");
    const stored = await store.head(key, signal);
    const retires = to === undefined && !Object.hasOwn(outputs, key);
    if (stored?.sha256 && (stored.owner === undefined ? retires : stored.owner === owner)) {
      const retired = retires ? (stored.retired ?? new Date().toISOString()) : undefined;
      if (!dryRun) await store.handOver(key, stored.version, { owner: to, retired }, signal);
      released.push(key);
    } else if (named.includes(key) && (!stored || stored.owner !== to)) {
      const state = stored ? `belongs to ${stored.owner ?? "nobody"}` : "does not exist";
      problems.push(failure("not-owned", key, `in ${location} it ${state}`));
    }
  }

  for (const key of keys) {
    await retry(() => release(key), afterLostRace()).catch((error: unknown) => {
      problems.push(failure("not-owned", key, `it could not be released: ${messageOf(error)}`));
    });
  }
  return { released, problems };
}
