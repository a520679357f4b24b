import type { ClusterConfig } from "../../config/schema/config.ts";
import { tokenExpiryOf } from "../clusters.ts";
import { uidOf } from "../identity.ts";
import { createReader } from "../reader.ts";
import { type Answer, type Clusters, type Query, queryKey, type Source } from "../types.ts";
import { WatchedCluster } from "./cluster.ts";
import type { WatchOptions } from "./followed-query.ts";
import { type WatchLimits, watchLimits } from "./stream.ts";

export type WatchEvents = Omit<WatchOptions, "pollMs">;

export interface WatchedClusters extends Clusters {
  /** Readers made from now on get only lists begun after this call. */
  invalidate(): void;
  /** After a pass: ends the watches that recent passes no longer ask for. */
  dropUnused(): void;
  /** Closes every connection and timer, and keeps the caches and their versions. */
  suspend(): void;
  /** Watches again from the kept versions. Reads wait for what happened meanwhile. */
  resume(): void;
}

/** A query is dropped when so many passes in a row have not asked it. */
const unusedPasses = 3;
/** Passes with a fault count too after this long, or one dead cluster would keep every watch for ever. */
const faultPatienceMs = 600_000;

/** Clusters whose answers come from caches. A query is followed from the first time that it is asked. */
export function watchClusters(
  configs: Record<string, ClusterConfig>,
  options: WatchOptions,
  limits: Partial<WatchLimits> = {},
): WatchedClusters {
  const clusters = Object.entries(configs).map(
    ([name, config]) =>
      [name, new WatchedCluster(name, config, options, { ...watchLimits, ...limits })] as const,
  );
  const asked = new Map<string, { cluster: WatchedCluster; at: number; passesAgo: number }>();
  let pass = { reads: 0, answered: 0 };

  function cached(cluster: WatchedCluster): Pick<Source, "open"> {
    const { epoch } = cluster;
    let identity: { query: Query; answer: Promise<Answer> } | undefined;

    /** A list that is renewed during a pass must not go under the identity that the pass has already read. */
    async function requireSameCluster(signal: AbortSignal): Promise<void> {
      if (!identity) return;
      const before = uidOf(await identity.answer);
      const now = before && uidOf(await cluster.read(identity.query, epoch, signal));
      if (now && now !== before)
        throw new Error("its address began to lead to another cluster during the pass");
    }

    return {
      open: (signal) => async (query: Query) => {
        if (query.optional) {
          identity = { query, answer: cluster.read(query, epoch, signal) };
          return identity.answer;
        }
        const counts = pass;
        counts.reads++;
        asked.set(queryKey(query), { cluster, at: performance.now(), passesAgo: 0 });
        const answer = await cluster.read(query, epoch, signal);
        if (answer.state !== "unread") await requireSameCluster(signal);
        if (answer.state !== "unread" || query.maxBytes) counts.answered++;
        return answer;
      },
    };
  }

  function suspend(): void {
    for (const [, cluster] of clusters) cluster.suspend();
  }

  return {
    reader: (signal) => createReader(new Map(clusters.map(([name, each]) => [name, cached(each)])), signal),
    tokenExpiry: () => tokenExpiryOf(clusters),
    invalidate() {
      for (const [, cluster] of clusters) cluster.epoch++;
    },
    dropUnused() {
      const { reads, answered } = pass;
      pass = { reads: 0, answered: 0 };
      // A pass that failed before its first read says nothing about what the next one needs.
      if (reads === 0) return;
      for (const [key, use] of asked) {
        if (answered < reads && performance.now() - use.at < faultPatienceMs) continue;
        if (use.passesAgo++ < unusedPasses) continue;
        use.cluster.drop(key);
        asked.delete(key);
      }
    },
    suspend,
    resume() {
      for (const [, cluster] of clusters) cluster.resume();
    },
    close: suspend,
  };
}
