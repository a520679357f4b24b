import type { Pool } from "../cluster/types.ts";
import type { ZoneResult } from "../dns/apply/sync-zone.ts";
import type { Zone } from "../dns/zones/zone.ts";
import type { Problem } from "../util/problems.ts";
import type { Logs } from "./inputs.ts";
import type { OutputResult } from "./outputs.ts";
import type { StateSlot } from "./state/slot.ts";

/** What the attempts so far have come to. A later attempt replaces what it does again. */
export interface Progress {
  outputs: Map<string, OutputResult>;
  zones: Map<Zone, ZoneResult>;
  pools: Map<string, Pool>;
  state: Map<string, StateSlot>;
  logs: Logs;
  /** No zone was planned, since another pass had changed the state that they depend on. */
  dnsRaced: boolean;
  dnsProblems: Problem[];
  approved: string[];
  journalProblems: Problem[];
}

export function noProgress(): Progress {
  return {
    outputs: new Map(),
    zones: new Map(),
    pools: new Map(),
    state: new Map(),
    logs: new Map(),
    dnsRaced: false,
    dnsProblems: [],
    approved: [],
    journalProblems: [],
  };
}

export function hasWritten({ outputs, zones }: Progress): boolean {
  return (
    [...outputs.values()].some(({ report }) => report.action === "create" || report.action === "update") ||
    [...zones.values()].some(
      ({ applied, report }) => applied.length > 0 || report.healthChecks || report.created,
    )
  );
}
