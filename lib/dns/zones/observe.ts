import { messageOf } from "../../util/errors.ts";
import { rank } from "../model/origin.ts";
import type { RecordSet } from "../model/record-set.ts";
import type { UnknownInput } from "../model/wanted.ts";
import type { ZoneIdentity } from "../wanted/assign-zones.ts";
import { MissingZone, type Zone } from "./zone.ts";

export interface FoundZone extends ZoneIdentity {
  zone: Zone;
  shared: boolean;
  error?: string;
  /** It does not exist, and the config asks to create it. It has no id, and reads as empty. */
  missing?: boolean;
  /** By this pass. */
  created?: boolean;
}

export interface ObservedZone extends FoundZone {
  /** Absent where the zone has an `error`. */
  listing?: RecordSet[];
}

/** Of the step that creates the zone. The ids of its other steps begin with it. */
export function zoneStepId({ name, id, private: isPrivate, zone }: FoundZone): string {
  return ["zone", name, id ?? (isPrivate ? "private" : "public"), zone.config.role].filter(Boolean).join(" ");
}

function explain(error: unknown, signal: AbortSignal): string {
  return signal.aborted ? `the zone could not be read in time: ${messageOf(error)}` : messageOf(error);
}

/** Every configured zone takes part in deciding where a name belongs, also one that is not being synced. */
export async function findZones(zones: readonly Zone[], signal: AbortSignal): Promise<FoundZone[]> {
  const found = await Promise.all(
    zones.map(async (zone): Promise<FoundZone> => {
      const { name, id, shared } = zone.config;
      try {
        return { zone, name, shared, ...(await zone.identify(signal)) };
      } catch (error) {
        if (error instanceof MissingZone && zone.config.create)
          return { zone, name, shared, private: zone.config.private ?? false, missing: true };
        return {
          zone,
          name,
          shared,
          id,
          private: zone.config.private ?? false,
          error: explain(error, signal),
        };
      }
    }),
  );
  const keys = found.map((zone) => zone.id ?? [zone.name, zone.private, zone.zone.config.role].join(" "));
  return found.filter((zone, place) => zone.error || keys.indexOf(keys[place] ?? "") === place);
}

export async function observeZone(found: FoundZone, signal: AbortSignal): Promise<ObservedZone> {
  if (found.error) return found;
  if (found.missing) return { ...found, listing: [] };
  try {
    return { ...found, listing: found.zone.remembered?.() ?? (await found.zone.list(signal)) };
  } catch (error) {
    return { ...found, error: explain(error, signal) };
  }
}

/** Not knowing whether a zone is private, we do not know which other zones its names belong in. */
export function unidentifiedZones(zones: readonly FoundZone[]): UnknownInput[] {
  return zones
    .filter(({ error, zone }) => error && zone.config.private === undefined)
    .map(({ name }) => ({
      level: "error",
      code: "zone-unread",
      source: `zone ${name}`,
      message: "the zone could not be looked up",
      rank: rank.config,
      fed: [],
      domains: [name],
    }));
}
