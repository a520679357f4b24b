import { groupBy } from "../../util/collections.ts";
import { shortHash } from "../model/marker.ts";
import { valuesOf, withValues } from "../model/record-set.ts";
import { type Claim, combine, holdName, type Wanted } from "../model/wanted.ts";
import { type Checked, checkerOf, type Health } from "./checked.ts";
import { unhealthyOf } from "./survivors.ts";

export function checkedIn({ name, set, check }: Claim): Checked[] {
  return check ? valuesOf(set).map((target) => ({ name, target, check })) : [];
}

/** Applies health to the pool records that have a `healthCheck` and are not balanced. */
export function withHealth(claims: readonly Claim[], health: Health): Wanted {
  const checked = groupBy(
    claims.filter((claim) => claim.check),
    (claim) => claim.name,
  );
  return combine([
    { claims: claims.filter((claim) => !claim.check) },
    ...[...checked].map(([name, own]) => checkedName(name, own, health)),
  ]);
}

function checkedName(name: string, claims: Claim[], health: Health): Partial<Wanted> {
  const all = claims.flatMap(checkedIn);
  const unread = all.map((each) => health(each).unread).find(Boolean);
  if (unread) return { unknowns: [holdName(name, claims, unread)] };
  const targets = all.map(({ target }) => target);
  const { leaving, problems } = unhealthyOf(name, targets, claims[0]?.check, health);
  const byRoute53 = all.some((each) => checkerOf(each) === "route53");
  const kept = claims.flatMap((claim): Claim[] => {
    const staying = checkedIn(claim).filter(({ target }) => !leaving.has(target));
    if (staying.length === 0) return [];
    if (!byRoute53)
      return [
        {
          ...claim,
          set: withValues(
            claim.set,
            staying.map(({ target }) => target),
          ),
        },
      ];
    // A check belongs to a whole set, so each address gets a set of its own.
    return staying.map((each) => {
      const routing = { MultiValueAnswer: true, SetIdentifier: shortHash(each.target, 11) };
      const set = {
        ...withValues(claim.set, [each.target]),
        ...routing,
        HealthCheckId: health(each).checkId,
      };
      return { ...claim, set };
    });
  });
  return { claims: kept, problems };
}
