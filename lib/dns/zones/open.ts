import type { ZoneConfig } from "../../config/schema/dns.ts";
import type { Zone } from "./zone.ts";

/** Loads only the kind of zone that the config uses. */
export async function openZone(config: ZoneConfig): Promise<Zone> {
  if (config.file) return (await import("./file.ts")).fileZone(config, config.file);
  return (await import("./route53.ts")).route53Zone(config);
}
