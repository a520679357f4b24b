// The oracle's own copy of the zone, and its own reading of markers, from docs/internals/stored-formats.md alone.
import { createHash } from "node:crypto";
import type { Change, ResourceRecordSet } from "@aws-sdk/client-route-53";
import { zoneName } from "./cluster.ts";

export type Sets = ResourceRecordSet;

export const nameOf = (set: Sets): string => (set.Name ?? "").replace(/\.$/, "");
export const slotOf = (set: Sets): string => `${nameOf(set)} ${set.Type} ${set.SetIdentifier ?? ""}`;
export const isHistory = (set: Sets): boolean => valuesOf(set)[0]?.startsWith('"kubecast-history=') ?? false;
export const isMarker = (set: Sets): boolean => nameOf(set).includes("._kubecast.") && !isHistory(set);
export const isInner = (name: string): boolean => name.endsWith(`.kubecast-lb.${zoneName}`);

export function valuesOf({ AliasTarget, ResourceRecords = [] }: Sets): string[] {
  const values = AliasTarget ? [AliasTarget.DNSName] : ResourceRecords.map(({ Value }) => Value);
  return values.map((value = "") => value.replace(/^dualstack\.|\.$/g, ""));
}

export function fieldOf(marker: Sets | undefined, key: string): string | undefined {
  const fields = (marker?.ResourceRecords?.[0]?.Value ?? "").replaceAll('" "', "").slice(1, -1).split(" ");
  return fields.find((field) => field.startsWith(`${key}=`))?.slice(key.length + 1);
}

const markerNames = new Map<string, string>();

export function markerNameOf(set: Sets): string {
  const subject = `${nameOf(set)}\n${set.SetIdentifier ?? ""}`;
  if (!markerNames.has(subject)) {
    const hash = createHash("sha256").update(subject).digest("hex").slice(0, 32);
    markerNames.set(subject, `${hash}._kubecast.${zoneName}`);
  }
  return markerNames.get(subject) as string;
}

/** A zone at one moment. */
export class Ledger {
  readonly #byName: Map<string, Sets[]>;

  constructor(byName = new Map<string, Sets[]>()) {
    this.#byName = byName;
  }

  after(changes: readonly Change[]): Ledger {
    const byName = new Map(this.#byName);
    for (const { Action, ResourceRecordSet: set = {} as Sets } of changes) {
      const others = (byName.get(nameOf(set)) ?? []).filter((each) => slotOf(each) !== slotOf(set));
      byName.set(nameOf(set), Action === "DELETE" ? others : [...others, set]);
    }
    return new Ledger(byName);
  }

  at(name: string): Sets[] {
    return this.#byName.get(name) ?? [];
  }

  find(like: Sets): Sets | undefined {
    return this.at(nameOf(like)).find((set) => slotOf(set) === slotOf(like));
  }

  sets(): Sets[] {
    return [...this.#byName.values()].flat();
  }

  markerOf(set: Sets): Sets | undefined {
    return this.at(markerNameOf(set))[0];
  }

  ownerOf(set: Sets): string | undefined {
    const marker = isMarker(set) ? set : this.markerOf(set);
    return isMarker(set) || fieldOf(marker, set.Type ?? "") ? fieldOf(marker, "owner") : undefined;
  }

  /** The names outside balanced hosts' trees at which the owner has records. */
  namesOf(owner: string): string[] {
    const owned = this.sets().filter((set) => !isMarker(set) && this.ownerOf(set) === owner);
    return [...new Set(owned.map(nameOf))].filter((name) => !isInner(name));
  }

  /** Where the owner's records at a name lead, through any tree. */
  answers(owner: string, name: string): string[] {
    const values = this.at(name).flatMap((set) => (this.ownerOf(set) === owner ? valuesOf(set) : []));
    return [...new Set(values.flatMap((value) => (isInner(value) ? this.answers(owner, value) : value)))];
  }
}

export function describeChange({ Action, ResourceRecordSet: set = {} as Sets }: Change): string {
  if (isHistory(set)) return `${Action} ${fieldOf(set, "owner")}'s history`;
  const check = set.HealthCheckId && `check ${set.HealthCheckId.slice(-3)}`;
  const parts = isMarker(set)
    ? [`marker ${set.Name?.slice(0, 4)}`, valuesOf(set)[0]?.slice(12, -1)]
    : [slotOf(set).trim(), "→", valuesOf(set).join(" "), check];
  return [Action, ...parts].filter(Boolean).join(" ").replaceAll(`.${zoneName}`, "");
}
