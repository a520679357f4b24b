import type { DnsConfig } from "../../config/schema/dns.ts";
import { problemOf } from "../../util/problems.ts";
import { combine, type Wanted, type WantedInZone } from "../model/wanted.ts";
import { type ObservedZone, unidentifiedZones } from "../zones/observe.ts";
import type { Zone } from "../zones/zone.ts";
import { assignZones, unknownZone } from "./assign-zones.ts";
import { type RecordInputs, readRecords } from "./read-records.ts";

/** What the records and sources ask for, wherever it belongs. */
export async function readInputs(config: DnsConfig, inputs: RecordInputs): Promise<Wanted> {
  const sources = async () =>
    (await import("../sources/read-sources.ts")).readSources(config, inputs.reader, inputs.lastKnownSources);
  return combine(
    await Promise.all([readRecords(config.records, inputs), config.sources.length > 0 ? sources() : {}]),
  );
}

/** What is asked of each configured zone, and what there is to say about the asking. */
export interface WantedRecords extends Pick<Wanted, "problems" | "feeds" | "inputs" | "unpublished"> {
  wantedIn(zone: Zone): WantedInZone;
}

export async function readWanted(
  config: DnsConfig,
  inputs: RecordInputs,
  /** Every configured zone, with its listing where the caller has observed it. */
  found: readonly ObservedZone[],
): Promise<WantedRecords> {
  const wanted = await readInputs(config, inputs);
  const placed = assignZones(wanted.claims, found);
  const unheard = [...wanted.unknowns, ...placed.unknowns];
  const unknowns = [...unheard, ...unidentifiedZones(found)].map((unknownInput) =>
    // A mistyped id may stand for any zone.
    unknownZone(unknownInput.zones, found) ? { ...unknownInput, zones: undefined } : unknownInput,
  );
  return {
    wantedIn: (zone) => ({
      claims: found.filter((each) => each.zone === zone).flatMap(placed.claimsIn),
      unknowns,
      unguarded: wanted.unguarded,
    }),
    feeds: wanted.feeds,
    inputs: wanted.inputs,
    unpublished: [...wanted.unpublished, ...placed.unpublished],
    problems: [...wanted.problems, ...unheard.map(problemOf)],
  };
}
