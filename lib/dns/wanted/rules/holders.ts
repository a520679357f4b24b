// A name's addresses have one holder, over all types and sets: the config, or one namespace.

import { groupBy } from "../../../util/collections.ts";
import { isInnerName } from "../../model/inner-names.ts";
import { matchesName } from "../../model/names.ts";
import { rank, tenantTag } from "../../model/origin.ts";
import { clash, isAddress } from "../../model/record-set.ts";
import type { Claim, UnknownInput } from "../../model/wanted.ts";
import { type Admission, liveSets, overlaps, type Rule } from "../admission.ts";
import { byPrecedence } from "../resolve-claims.ts";

/** The last standing. */
const newcomer = 4;

const isOfOneTenant = (claims: readonly Claim[]): boolean =>
  claims.every(({ origin }) => origin.tenant === claims[0]?.origin.tenant);

export const oneHolder: Rule = (claims, admission) =>
  [...groupBy(claims, ({ name }) => name)].flatMap(([name, rivals]) => {
    const isSettled =
      isOfOneTenant(rivals) && (rivals[0]?.origin.rank !== rank.object || admission.unknowns().isEmpty);
    return isSettled || isInnerName(admission.zone.name, name) ? rivals : settle(name, rivals, admission);
  });

function settle(name: string, rivals: Claim[], admission: Admission): Claim[] {
  const { owned } = admission.ownership().at(name);
  const addresses = owned.filter(({ set }) => isAddress(set));
  const addressTags = new Set(addresses.flatMap(({ holding }) => holding.marker.from));
  const holds = ({ tenant }: { tenant?: string }): boolean =>
    !!tenant && addressTags.has(tenantTag({ tenant }));

  /** The config comes first, then who feeds the set, then the name. One marker covers all types, so values break a tie. */
  const standing = (claim: Claim): number => {
    if (claim.origin.rank !== rank.object) return 0;
    const live = liveSets(claim, admission);
    if (live.length > 0) return live.some(({ set }) => overlaps(set, claim.set)) ? 1 : 2;
    return holds(claim.origin) ? 3 : newcomer;
  };
  const ranked = rivals
    .filter(({ set }) => isAddress(set))
    .map((claim) => ({ claim, place: standing(claim) }))
    .sort((a, b) => a.place - b.place || byPrecedence(a.claim, b.claim));
  const [first] = ranked;

  // A holder that has no address just now, is faulty or is unread has not let go.
  const { feeding, allNaming } = admission.unknowns();
  const silent: UnknownInput | undefined =
    first?.place === newcomer
      ? [...allNaming(name).filter(holds), ...addresses.flatMap(({ holding }) => feeding(holding.marker))][0]
      : undefined;
  const isHolders = ({ origin }: Claim): boolean => !silent && origin.tenant === first?.claim.origin.tenant;
  const held = ranked.map(({ claim }) => claim).filter(isHolders);
  const holder = silent?.source ?? first?.claim.source;
  const isShared = admission.config.sharedNames?.some((pattern) => matchesName(name, pattern));

  const staying = rivals.filter((claim) => {
    if (claim.origin.rank !== rank.object || !isAddress(claim.set) || isHolders(claim) || isShared)
      return true;
    const obstacle = held.find(({ set }) => clash(set, claim.set));
    const reason = obstacle
      ? `it conflicts with the ${obstacle.set.Type} of ${obstacle.source}`
      : `${holder} holds the name's addresses; to share them, list the name in dns.sharedNames`;
    const isPublished = liveSets(claim, admission).length > 0;
    if (!isPublished) admission.refuse(claim, "name-conflict", reason, "warning");
    // An obstacle is reported where claims are resolved, once it is known which become aliases.
    else if (!obstacle) admission.tolerate(claim, "name-conflict", reason);
    return isPublished;
  });
  return isOfOneTenant(staying) ? staying : staying.map((claim) => ({ ...claim, standing: standing(claim) }));
}
