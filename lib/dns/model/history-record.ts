// The guard's history of one owner in one zone. It is in the zone, so a copied config and a lost store both meet it.

import { deflateRawSync, inflateRawSync } from "node:zlib";
import { type History, historySchema } from "../../guard/history.ts";
import { sha256 } from "../../util/digest.ts";
import { storedFormat } from "../../util/stored-format.ts";
import { isWithin, markerDomain, normalizeName } from "./names.ts";
import { plainSet, type RecordSet, valuesOf } from "./record-set.ts";
import { quoteTxt, unquoteTxt } from "./txt.ts";

const version = 1;
const stored = storedFormat("version", version, historySchema);
const partLength = 3500;
/** A batch holds the old record and the new, within 32,000 characters. */
const mostParts = 4;

export interface HistoryRecord {
  history: History;
  listed?: RecordSet;
  /** A later release wrote it, so it is left alone. */
  isNewer?: boolean;
}

/** A damaged one counts as empty, and is replaced. */
export function readHistory(zone: string, owner: string, listing: readonly RecordSet[]): HistoryRecord {
  const prefix = "history-";
  const header = (value = "") => /^kubecast-history=(\d+) owner=(\S+) (\d) (.*)$/.exec(unquoteTxt(value));
  const listed = listing.find(
    (set) =>
      set.Name.startsWith(prefix) &&
      set.Type === "TXT" &&
      isWithin(normalizeName(set.Name), markerDomain(zone)) &&
      header(valuesOf(set)[0])?.[2] === owner,
  );
  if (!listed) return { history: {} };
  const parts = valuesOf(listed).map((value) => header(value) ?? []);
  if (Number(parts[0]?.[1]) > version) return { history: {}, listed, isNewer: true };
  const data = parts.sort((a, b) => Number(a[3]) - Number(b[3])).map((part) => part[4]);
  try {
    const json = inflateRawSync(Buffer.from(data.join(""), "base64url"), { maxOutputLength: 2 ** 22 });
    return { history: stored.parse(json.toString(), "it") ?? {}, listed };
  } catch {
    return { history: {}, listed };
  }
}

/** Its name depends on the zone's id, which is not public: it tells the names of clusters and namespaces. */
export function historySet(
  zone: { name: string; id?: string },
  owner: string,
  history: History,
  listed?: RecordSet,
): RecordSet | undefined {
  const data = deflateRawSync(stored.format(history)).toString("base64url");
  const parts = data.match(new RegExp(`.{1,${partLength}}`, "g")) ?? [];
  if (parts.length > mostParts) return undefined;
  const name = listed
    ? normalizeName(listed.Name)
    : `history-${sha256(`${owner}\n${zone.id}`).slice(0, 24)}.${markerDomain(zone.name)}`;
  const values = parts.map((part, at) =>
    quoteTxt(`kubecast-history=${version} owner=${owner} ${at} ${part}`),
  );
  return plainSet(name, "TXT", 300, values);
}
