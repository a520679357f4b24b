import type { DnsConfig } from "../../config/schema/dns.ts";
import type { Marker } from "../model/marker.ts";
import { normalizeName } from "../model/names.ts";
import type { NameState, Ownership } from "../model/ownership.ts";
import { type RecordSet, viewOf } from "../model/record-set.ts";
import type { RecordChange } from "../model/report.ts";
import type { UnknownInput } from "../model/wanted.ts";
import type { UnknownInputs } from "../wanted/unknown-inputs.ts";

export interface PlanContext {
  owner: string;
  policy: DnsConfig["policy"];
  /** We may join names where another owner has routed sets. */
  shared: boolean;
  ownership: Ownership;
  unknowns: UnknownInputs;
}

/** What becomes of one type under one marker. */
export interface Edit {
  /** The marker's name. */
  at: string;
  type: string;
  remove?: RecordSet;
  create?: RecordSet;
  /** What the marker records for the type afterwards; absent once it is no longer owned. */
  digest?: string;
  /** The marker's other fields afterwards. */
  stamp?: Pick<Marker, "from" | "goneSince" | "heldAmong"> & { owner?: string };
  change: RecordChange;
}

export interface NamePlan {
  state: NameState;
  edits: Edit[];
  /** What is reported without being written. */
  notes: RecordChange[];
  unchanged: number;
}

export function describe(
  action: RecordChange["action"],
  sets: { before: RecordSet; after?: RecordSet } | { before?: RecordSet; after: RecordSet },
  sources: string[],
  reason?: string,
): RecordChange {
  const { before, after } = sets;
  const set = (after ?? before) as RecordSet;
  return {
    action,
    name: normalizeName(set.Name),
    type: set.Type,
    ...(set.SetIdentifier !== undefined && { setIdentifier: set.SetIdentifier }),
    ...(before && { before: viewOf(before) }),
    ...(after && { after: viewOf(after) }),
    sources,
    ...(reason !== undefined && { reason }),
  };
}

export function keptFor(unknownInput: UnknownInput, sets: Parameters<typeof describe>[1]): RecordChange {
  return describe(
    unknownInput.level === "error" ? "held" : "skip",
    sets,
    [unknownInput.source],
    `kept: ${unknownInput.message}`,
  );
}
