// What each cluster last gave, kept in the store so that it can stand in while the cluster is unread.

import type { Kept } from "../../cluster/kept.ts";
import type { ClusterReader } from "../../cluster/types.ts";
import type { Config } from "../../config/schema/config.ts";
import { internalFolder } from "../../config/store-keys.ts";
import { compareText, groupBy, sortedUnique } from "../../util/collections.ts";
import { sha256 } from "../../util/digest.ts";
import type { Problem } from "../../util/problems.ts";
import type { UnreadCluster } from "../report.ts";
import type { Selection } from "../select.ts";
import { type Keeping, type Place, StateSlot } from "./slot.ts";

/** Templates' queries have no stand-in; their documents hold only since when they fail. */
export type Queriers = "outputs" | "records templates";
export type Subject = `pool ${string}` | "sources" | Queriers;

export interface State {
  kept(subject: Subject, cluster: string): Kept | undefined;
  /** `reader`, noting which clusters answer. */
  noting(subject: Queriers, reader: ClusterReader): ClusterReader;
  /** Once nothing more is read. */
  finish(): Promise<StateSlot[]>;
}

const aboutOf = (subject: Subject, cluster: string): string => `${subject} in cluster ${cluster}`;

function placesOf(config: Config, { schedule, outputs, zones }: Selection): Place[] {
  const every = Object.keys(config.clusters);
  const { records = [], sources = [] } = (zones.length > 0 && config.dns) || {};
  const templated = records.some((record) => record.template);
  const users = [...outputs.map(([, output]) => output), ...records];
  // Schedules make different queries, so one's success must not end another's outage.
  const apart = (subject: Subject): string[] => (subject === "outputs" && schedule ? [schedule] : []);
  const places = (subject: Subject, clusters: readonly string[], settings?: unknown): Place[] =>
    sortedUnique(clusters).flatMap((cluster) => {
      const { snapshot, server, kubeconfig, context, inCluster, eks }: Record<string, unknown> =
        config.clusters[cluster] ?? {};
      if (snapshot) return [];
      // Settings are a stamp and not part of the key: going back to earlier ones must not revive old content.
      const name = sha256(JSON.stringify([config.owner, subject, cluster, ...apart(subject)])).slice(0, 32);
      return {
        key: `${internalFolder}/clusters/${name}.json`,
        cluster,
        about: aboutOf(subject, cluster),
        settings: sha256(JSON.stringify([server, kubeconfig, context, inCluster, eks, settings])),
      };
    });
  const ofPools = Object.entries(config.pools)
    // A records template may name any pool.
    .filter(([name]) => templated || users.some(({ pool }) => pool === name))
    .flatMap(([name, pool]) => {
      const { selector, address, includeNotReady, includeCordoned, maxNotReadyPercent } = pool;
      const settings = [selector, address, includeNotReady, includeCordoned, maxNotReadyPercent];
      return places(`pool ${name}`, pool.clusters ?? every, settings);
    });
  return [
    ...ofPools,
    ...places(
      "sources",
      sources.flatMap((source) => source.clusters ?? every),
    ),
    ...places("outputs", outputs.length > 0 ? every : []),
    ...places("records templates", templated ? every : []),
  ];
}

/** Like any destination, the documents are observed before a cluster is read. */
export async function observeState(
  config: Config,
  selection: Selection,
  keeping: Keeping,
  signal: AbortSignal,
): Promise<State> {
  const slots = new Map(
    placesOf(config, selection).map((place) => [place.about, new StateSlot(place, keeping)]),
  );
  await Promise.all([...slots.values()].map((slot) => slot.observe(signal)));
  const kept = (subject: Subject, cluster: string): Kept | undefined => slots.get(aboutOf(subject, cluster));
  const queried = new Map<Kept, string | undefined>();
  return {
    kept,
    noting: (subject, reader) => ({
      clusters: reader.clusters,
      async read(query) {
        const answer = await reader.read(query);
        const slot = kept(subject, query.cluster);
        if (slot)
          queried.set(slot, queried.get(slot) ?? (answer.state === "unread" ? answer.message : undefined));
        return answer;
      },
    }),
    async finish() {
      await Promise.all(
        [...queried].map(([slot, reason]) =>
          slot.keep(undefined, reason ? { reason, standsIn: false } : undefined),
        ),
      );
      return [...slots.values()].filter((slot) => slot.used);
    },
  };
}

/** What there is to report of the documents that a pass used. */
export function stateFindings(slots: readonly StateSlot[]): { unread: UnreadCluster[]; problems: Problem[] } {
  const outages = slots.flatMap(({ place, outage }) => (outage ? { cluster: place.cluster, ...outage } : []));
  const unread = [...groupBy(outages, ({ cluster }) => cluster)].map(([cluster, own]) => ({
    cluster,
    since: sortedUnique(own.flatMap(({ since }) => since ?? []))[0],
    standsIn: own.some(({ standsIn }) => standsIn),
    reason: own[0]?.reason ?? "",
  }));
  return {
    unread: unread.sort((a, b) => compareText(a.cluster, b.cluster)),
    problems: slots.flatMap(({ warning: message }): Problem[] =>
      message ? [{ level: "warning", code: "state-not-stored", source: "store", message }] : [],
    ),
  };
}
