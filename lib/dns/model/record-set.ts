import type { ResourceRecordSet } from "@aws-sdk/client-route-53";
import { compareText, sortedUnique } from "../../util/collections.ts";
import { listedName, normalizeName } from "./names.ts";
import type { RecordView } from "./report.ts";
import { routingKey, routingText } from "./routing.ts";
import { comparableValue } from "./values.ts";

/** Route 53's own shape, since a DELETE must repeat a set exactly as it was listed. */
export type RecordSet = Omit<ResourceRecordSet, "Name" | "Type"> & { Name: string; Type: string };

export const maxValuesPerSet = 400;

export function valuesOf(set: RecordSet): string[] {
  return (set.ResourceRecords ?? []).map((record) => record.Value ?? "");
}

/** `set` with these values, sorted and without two spellings of one. */
export function withValues(set: RecordSet, values: readonly string[]): RecordSet {
  const distinct = new Map(values.map((value) => [comparableValue(set.Type, value), value]));
  return { ...set, ResourceRecords: [...distinct.values()].sort(compareText).map((Value) => ({ Value })) };
}

export function plainSet(name: string, type: string, ttl: number, values: readonly string[]): RecordSet {
  return withValues({ Name: listedName(name), Type: type, TTL: ttl }, values);
}

/** Whether two sets of one name are the same set to Route 53. */
export function sameSlot(a: RecordSet, b: RecordSet): boolean {
  return a.Type === b.Type && a.SetIdentifier === b.SetIdentifier;
}

export function setKey(set: RecordSet): string {
  return JSON.stringify([normalizeName(set.Name), set.Type, set.SetIdentifier]);
}

/** Equal for sets that answer alike, however they are spelled. */
export function fingerprint(set: RecordSet): string {
  const alias = set.AliasTarget;
  return JSON.stringify([
    set.TTL,
    sortedUnique(valuesOf(set).map((value) => comparableValue(set.Type, value))),
    alias && [normalizeName(alias.DNSName ?? ""), alias.HostedZoneId, alias.EvaluateTargetHealth === true],
    routingKey(set),
  ]);
}

/** Whether the set says where the name's traffic goes. */
export function isAddress(set: RecordSet): boolean {
  return set.Type === "A" || set.Type === "AAAA" || set.Type === "CNAME";
}

/** The name that an alias or CNAME points at. */
export function targetOf(set: RecordSet): string | undefined {
  const target = set.AliasTarget?.DNSName ?? (set.Type === "CNAME" ? valuesOf(set)[0] : undefined);
  return target === undefined ? undefined : normalizeName(target);
}

export function viewOf(set: RecordSet): RecordView {
  const routing = routingText(set);
  const answer = set.AliasTarget
    ? { values: [`alias ${targetOf(set)}`] }
    : { ttl: set.TTL, values: valuesOf(set).sort(compareText) };
  return routing ? { ...answer, routing } : answer;
}
