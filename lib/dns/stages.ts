// The stages of a pass for zones, in one module, so that a pass without zones never loads them.
export { afterAttempts, zoneResult } from "./apply/result.ts";
export { applyZones } from "./apply/zones.ts";
export { balanceRulesOf } from "./balance/hosts.ts";
export { probeHealth } from "./health/probe.ts";
export { readHistory } from "./model/history-record.ts";
export { guardZones, planZones } from "./plan/zones.ts";
export { readWanted } from "./wanted/read-wanted.ts";
