// Objects get addresses and their own SRV. Mail, delegation and proof of a domain need the config's word.

import { groupBy } from "../../../util/collections.ts";
import { isWithin, markerDomain, matchesDomain, normalizeName } from "../../model/names.ts";
import { rank, tenantTag } from "../../model/origin.ts";
import { isAddress } from "../../model/record-set.ts";
import type { Claim } from "../../model/wanted.ts";
import { type Admission, answersOf, liveSets, type Rule } from "../admission.ts";

const namesType = ({ entry, set }: Claim): boolean =>
  entry?.types?.some((type) => type === set.Type) ?? false;
const underscored = (name: string): string[] => name.split(".").filter((label) => label.startsWith("_"));

function whyNot(claim: Claim, zone: string): string | undefined {
  const { name, set, entry } = claim;
  // kubecast's own names have a refusal of their own, which no setting lifts.
  if (!entry || set.Type === "SRV" || isWithin(name, markerDomain(zone))) return undefined;
  if (!isAddress(set) && !namesType(claim))
    return `objects get no ${set.Type} records by default; add an entry to dns.sources with types: [${set.Type}]`;
  if (!name.includes("_")) return undefined;
  const named = [zone, ...(entry.domains ?? []).filter((domain) => matchesDomain(name, domain))];
  const allowed = [...named.flatMap(underscored), ...(entry.underscoreLabels ?? [])];
  const label = underscored(name).find((each) => !allowed.includes(each));
  if (!label) return undefined;
  return `a name with ${label} can prove control of a domain; add an entry to dns.sources that has the name in domains, or the label in underscoreLabels`;
}

/** Refuses the claims that have a reason. What their namespace has published there stays as it is. */
function without(
  claims: Claim[],
  admission: Admission,
  reasonOf: (claim: Claim) => string | undefined,
): Claim[] {
  const reasons = claims.map(reasonOf);
  if (!reasons.some(Boolean)) return claims;
  const keyOf = ({ source, name, set }: Claim): string =>
    [source, name, set.Type, set.SetIdentifier].join(" ");
  // Entries add up: one that allows a record is enough.
  const allowed = new Set(claims.filter((_, at) => !reasons[at]).map(keyOf));
  return claims.flatMap((claim, at) => {
    const reason = reasons[at];
    if (!reason) return claim;
    if (allowed.has(keyOf(claim))) return [];
    const live = liveSets(claim, admission).map(({ set }) => set);
    const published = new Set(live.flatMap(answersOf));
    if (live.some((set) => set.AliasTarget) || answersOf(claim.set).every((each) => published.has(each))) {
      // Only the config can settle this, so it is the entry's problem.
      const { source, entry } = claim;
      admission.tolerate(
        { ...claim, source: `source ${entry?.kind}` },
        "record-not-allowed",
        `${source} asks for it, and ${reason}`,
      );
      return claim;
    }
    const kept = live.length > 0 ? ". The published one stays as it is" : "";
    admission.refuse(claim, "record-not-allowed", reason + kept, "error");
    return live.map((set) => ({ ...claim, set, alias: undefined }));
  });
}

export const allowedRecords: Rule = (claims, admission) =>
  without(claims, admission, (claim) => whyNot(claim, admission.zone.name));

/** An SRV set is its namespace's own if that holds the host that it is under. */
export const ownServices: Rule = (claims, admission) => {
  const needsHost = (claim: Claim): boolean => claim.set.Type === "SRV" && !!claim.entry && !namesType(claim);
  if (!claims.some(needsHost)) return claims;
  const hosts = groupBy(
    claims.filter(({ set }) => isAddress(set)),
    ({ name }) => name,
  );
  return without(claims, admission, (claim) => {
    if (!needsHost(claim)) return undefined;
    const host = claim.name.replace(/^(_[^.]*\.){1,2}/, "");
    const holders = hosts.get(host)?.map(({ origin }) => origin) ?? admission.unknowns().allNaming(host);
    if (holders.some(({ tenant }) => tenant === claim.origin.tenant)) return undefined;
    return `its namespace does not hold ${host}; add an entry to dns.sources with types: [SRV]`;
  });
};

/** A new delegation hides every name at and below it, so those must all be its own namespace's. */
export const harmlessDelegations: Rule = (claims, admission) => {
  const isNew = (claim: Claim): boolean =>
    claim.set.Type === "NS" &&
    claim.origin.rank === rank.object &&
    claim.name !== admission.zone.name &&
    liveSets(claim, admission).length === 0;
  const cuts = new Map(claims.filter(isNew).map(({ name }) => [name, new Set<string>()]));
  if (cuts.size === 0) return claims;
  for (const name of [
    ...admission.listing.map((set) => normalizeName(set.Name)),
    ...claims.map((each) => each.name),
  ])
    name.split(".").forEach((_, at, labels) => void cuts.get(labels.slice(at).join("."))?.add(name));
  const byName = groupBy(claims, ({ name }) => name);

  const isOthers = (name: string, { name: cut, origin }: Claim): boolean => {
    const { owned, foreign } = admission.ownership().at(name);
    const rivals = (byName.get(name) ?? []).filter((each) => !isNew(each));
    return (
      // A delegation that is already there is refused when it is planned, with the advice to adopt it.
      foreign.some((set) => name !== cut || set.Type !== "NS") ||
      owned.some(({ holding }) => !holding.marker.from.includes(tenantTag(origin))) ||
      rivals.some((each) => each.origin.tenant !== origin.tenant)
    );
  };
  return claims.flatMap((claim) => {
    const hidden = isNew(claim) && [...(cuts.get(claim.name) ?? [])].find((name) => isOthers(name, claim));
    if (!hidden) return claim;
    const reason = `it would delegate away ${hidden}, which is not its namespace's; if that is meant, delegate it in dns.records`;
    return admission.refuse(claim, "record-not-allowed", reason, "error");
  });
};
