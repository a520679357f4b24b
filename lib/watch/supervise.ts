import type { WatchEvents } from "../cluster/watch/clusters.ts";
import type { Config } from "../config/schema/config.ts";
import type { PassOptions } from "../pass/pass.ts";
import type { Runtime } from "../pass/runtime.ts";
import { ConfigError } from "../util/errors.ts";
import { createWatcher, type Watching } from "./watcher.ts";

export interface Supervised extends Partial<WatchEvents> {
  /** Called at the start, where a failure ends the run, and at each reload. */
  load(stop: AbortSignal): Promise<Config>;
  options?: Omit<PassOptions, "stop" | "deadline">;
  adapt?(runtime: Runtime): Runtime;
  onReport: Watching["onReport"];
  /** A new config has taken over. */
  onReloaded?(): void;
  /** A new config was bad, and the old one goes on. */
  onReloadFailed?(error: unknown): void;
}

export interface Supervisor {
  run(stop: AbortSignal): Promise<void>;
  reload(): void;
}

/** Runs one watcher at a time, and replaces it when a reload gives a good config. */
export function supervise(job: Supervised): Supervisor {
  let onRequest: (() => void) | undefined;
  let requestedEarly = false;

  async function run(stop: AbortSignal): Promise<void> {
    let turn = new AbortController();
    let next: Config | undefined;
    let proven: Config | undefined;
    let config = await job.load(stop);
    let isNew = false;

    // One load at a time, so that the last one read is the one that stays. The watcher goes on meanwhile.
    let loading = Promise.resolve();
    const loadNext = async (): Promise<void> => {
      next = await job.load(stop);
      turn.abort();
    };
    onRequest = () => {
      loading = loading.then(loadNext).catch((error: unknown) => {
        if (!stop.aborted) job.onReloadFailed?.(error);
      });
    };
    if (requestedEarly) onRequest();
    stop.addEventListener("abort", () => turn.abort(), { once: true });

    const onReport: Watching["onReport"] = (report, cutShort) => {
      if (isNew) job.onReloaded?.();
      isNew = false;
      proven = config;
      return job.onReport(report, cutShort);
    };

    while (!stop.aborted) {
      turn = new AbortController();
      if (next) [config, next, isNew] = [next, undefined, true];
      const watcher = createWatcher(config, job, job.adapt);
      try {
        await watcher.run({ ...job.options, stop: turn.signal, onReport });
      } catch (error) {
        // Only a pass finds that `only` names nothing in the new config.
        if (!(error instanceof ConfigError && isNew && proven)) throw error;
        job.onReloadFailed?.(error);
        [config, isNew] = [proven, false];
      } finally {
        watcher.close();
      }
    }
  }

  return {
    run,
    reload() {
      if (onRequest) onRequest();
      else requestedEarly = true;
    },
  };
}
