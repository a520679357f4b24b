import type { Problem } from "../../util/problems.ts";
import { readOwnership } from "../model/ownership.ts";
import { type Claim, combine, type UnknownInput, type Wanted } from "../model/wanted.ts";
import type { Admission, Rule } from "./admission.ts";
import { admits } from "./assign-zones.ts";
import { oneHolder } from "./rules/holders.ts";
import { namespaceNames } from "./rules/namespace-names.ts";
import { reachableAddresses } from "./rules/reachable.ts";
import { allowedRecords, harmlessDelegations, ownServices } from "./rules/record-kinds.ts";
import { meantNames } from "./rules/roles.ts";
import { indexUnknowns } from "./unknown-inputs.ts";

/** What may not be published at all is taken out first, so that it cannot win a name from what may. */
const rules: Rule[] = [
  meantNames,
  allowedRecords,
  namespaceNames,
  oneHolder,
  ownServices,
  harmlessDelegations,
  reachableAddresses,
];

type Setting = Pick<Admission, "zone" | "config" | "listing" | "isInPrivateZone"> & { owner: string };

/** One zone's claims without those that objects may not make there, and the reasons. */
export function admit(claims: Claim[], unknowns: readonly UnknownInput[], setting: Setting): Wanted {
  const { zone, owner, listing } = setting;
  const result = combine([]);
  const about = ({ name, set, source }: Claim, text: string): Pick<Problem, "source" | "message"> => ({
    source,
    message: `${name} ${set.Type} ${text}`,
  });
  const admission: Admission = {
    ...setting,
    ownership: once(() => readOwnership(zone.name, owner, listing)),
    unknowns: once(() => indexUnknowns(unknowns.filter((each) => admits(zone, each.zones)))),
    refuse(claim, code, reason, level) {
      result.unpublished.push({ source: claim.source, name: claim.name, code, reason });
      const problem = { level, code, ...about(claim, `is not published: ${reason}`) };
      if (level) result.problems.push(problem as Problem);
      return [];
    },
    tolerate(claim, code, reason) {
      const text = `stays only because it is already published: ${reason}`;
      result.problems.push({ level: "warning", code, ...about(claim, text) });
    },
    report: (problem) => result.problems.push(problem),
    hold: (unknownInput) => result.unknowns.push(unknownInput),
  };
  result.claims = rules.reduce((left, rule) => rule(left, admission), claims);
  return result;
}

function once<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}
