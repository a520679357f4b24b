// Which names each entry of `dns.sources` feeds, as a whole and through each cluster, namespace and gateway that it lists.

import type { SourceConfig } from "../../config/schema/source.ts";
import { groupBy, sortedUnique } from "../../util/collections.ts";
import { shortHash } from "../model/marker.ts";
import { inputTag } from "../model/origin.ts";
import type { ConfiguredInput } from "../model/wanted.ts";
import type { Objects } from "./last-known.ts";
import type { ObjectWants } from "./object-wants.ts";
import type { SourceKind } from "./source.ts";
import { listingId } from "./stored-wants.ts";

/** One list of objects that carry names. */
export interface Listing {
  config: SourceConfig;
  kind: SourceKind;
  cluster: string;
  resource: string;
  namespace: string | undefined;
}

/** `objects` are absent where the list is unread and none are known. */
export type Listed = Listing & { objects: Objects | undefined; isFresh: boolean };

export const inputOf = ({ resource, cluster }: Listing): string => `objects ${resource} ${cluster}`;

export function configuredInputs(listed: readonly Listed[]): ConfiguredInput[] {
  const ordinals = new Map<string, number>();
  return [...groupBy(listed, ({ config }) => config)].flatMap(([config, lists]) => {
    const ordinal = (ordinals.get(config.kind) ?? 0) + 1;
    ordinals.set(config.kind, ordinal);
    const source = `source ${config.kind}${ordinal > 1 ? ` (entry ${ordinal})` : ""}`;
    const settings = shortHash(
      [listingId(config, "", undefined, []), config.namespaces, config.clusters].join(" "),
      6,
    );
    const input = (own: Listed[], part?: ConfiguredInput["part"]): ConfiguredInput => {
      const isGateway = part?.[0] === "gateway";
      // Which gateway a name came through is not in the last known state.
      const isKnown = own.every(({ objects, isFresh }) => objects && (isFresh || !isGateway));
      const wants = own.flatMap(({ objects = [] }) => objects.map(([, each]) => each));
      const feeding = isGateway ? wants.filter(({ gateways }) => gateways?.includes(part[1])) : wants;
      return {
        source,
        part,
        settings,
        tags: sortedUnique(own.map((each) => inputTag(inputOf(each)))),
        names: isKnown ? new Set(feeding.flatMap(namesOf)) : undefined,
        objects: feeding.filter((each) => namesOf(each).length > 0).length,
        maxDeletePercent: config.maxDeletePercent,
      };
    };
    const clusters = [...groupBy(lists, ({ cluster }) => cluster)];
    return [
      input(lists),
      ...(clusters.length > 1 ? clusters.map(([cluster, own]) => input(own, ["cluster", cluster])) : []),
      ...[...groupBy(lists, ({ namespace }) => namespace)].flatMap(([namespace, own]) =>
        namespace === undefined ? [] : input(own, ["namespace", namespace]),
      ),
      ...sortedUnique(config.gateways ?? []).map((gateway) => input(lists, ["gateway", gateway])),
    ];
  });
}

/** An object that is faulty, or has no address yet, still speaks for its names. */
function namesOf({ claims = [], waiting = [], unknowns = [] }: Partial<ObjectWants>): string[] {
  return [...[...claims, ...waiting].map(({ name }) => name), ...unknowns.flatMap(({ names = [] }) => names)];
}
