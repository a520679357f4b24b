import { limitsOf } from "../../../config/schema/source.ts";
import { groupBy } from "../../../util/collections.ts";
import { failure } from "../../../util/problems.ts";
import { rank, tenantTag } from "../../model/origin.ts";
import type { Claim } from "../../model/wanted.ts";
import type { Rule } from "../admission.ts";
import { byPrecedence } from "../resolve-claims.ts";

/** Each set identifier takes as much of a zone's quota as a name does. */
const keyOf = ({ name, set }: Claim): string => `${name} ${set.SetIdentifier ?? ""}`;

/** A namespace at its limit keeps its published names, which go on following their objects, and gets no more. */
export const namespaceNames: Rule = (claims, admission) => {
  const refused = new Set<Claim>();
  const ofObjects = claims.filter(({ origin }) => origin.rank === rank.object);
  for (const [tenant, own] of groupBy(ofObjects, ({ origin }) => origin.tenant)) {
    const limit = limitsOf(admission.config.sources, tenant).namespaceNames;
    if (own.length <= limit) continue;
    const tag = tenantTag((own[0] as Claim).origin);
    const { at, markerNameOf } = admission.ownership();
    const isPublished = ({ name, set }: Claim): boolean => {
      const place = markerNameOf(set);
      const from = at(name).holdings.find((holding) => holding.at === place)?.marker.from;
      return from !== undefined && (from.length === 0 || from.includes(tag));
    };
    const taken = new Set(own.filter(isPublished).map(keyOf));
    const reason = `namespace ${tenant} may have ${limit} names in ${admission.zone.name}; use fewer, or raise limits.namespaceNames in dns.sources`;
    for (const [source, asked] of groupBy(own.sort(byPrecedence), (claim) => claim.source)) {
      const fresh = asked.filter((claim) => !taken.has(keyOf(claim)));
      const keys = new Set(fresh.map(keyOf));
      if (keys.size === 0 || taken.size + keys.size <= limit) {
        for (const key of keys) taken.add(key);
        continue;
      }
      for (const claim of fresh) {
        refused.add(claim);
        admission.refuse(claim, "over-limit", reason);
      }
      const names = `${fresh[0]?.name}${keys.size > 1 ? ` and ${keys.size - 1} more are` : " is"}`;
      admission.report(failure("over-limit", source, `${names} not published: ${reason}`));
    }
  }
  return claims.filter((claim) => !refused.has(claim));
};
