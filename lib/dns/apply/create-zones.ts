import { messageOf } from "../../util/errors.ts";
import type { FoundZone } from "../zones/observe.ts";

interface Zones {
  /** Those to sync. */
  zones: FoundZone[];
  found: FoundZone[];
}

/** Creates the missing zones among those to sync. One that cannot be created gets an `error`. */
export async function createMissingZones({ zones, found }: Zones, signal: AbortSignal): Promise<Zones> {
  const missing = zones.filter((zone) => zone.missing);
  const made = new Map(
    await Promise.all(missing.map(async (zone) => [zone, await create(zone, signal)] as const)),
  );
  const current = (zone: FoundZone): FoundZone => made.get(zone) ?? zone;
  return { zones: zones.map(current), found: found.map(current) };
}

async function create(found: FoundZone, signal: AbortSignal): Promise<FoundZone> {
  try {
    return { ...found, missing: false, ...(await found.zone.create?.(signal)) };
  } catch (error) {
    return { ...found, error: `the zone could not be created: ${messageOf(error)}` };
  }
}
