import type { HealthCheckConfig } from "../../config/schema/health.ts";
import { groupBy, sortedUnique } from "../../util/collections.ts";
import type { Problem } from "../../util/problems.ts";
import type { Health } from "./checked.ts";

/** The targets that must leave a name. Each family is judged apart, as a function often has no route to one. */
export function unhealthyOf(
  name: string,
  targets: readonly string[],
  check: HealthCheckConfig | undefined,
  health: Health,
): { leaving: Set<string>; problems: Problem[] } {
  const leaving = new Set<string>();
  const problems: Problem[] = [];
  if (!check) return { leaving, problems };
  for (const [isV6, family] of groupBy(sortedUnique(targets), (target) => target.includes(":"))) {
    const failing = family.filter((target) => !health({ name, target, check }).healthy);
    const passing = family.filter((target) => !failing.includes(target));
    const waiting = passing.filter((target) => health({ name, target, check }).waits);
    // An unchecked answer is better than none.
    if (waiting.length < passing.length) for (const target of waiting) leaving.add(target);
    if (failing.length === 0) continue;
    const all = failing.length === family.length;
    if (!all) for (const target of failing) leaving.add(target);
    const message = all
      ? `every ${isV6 ? "IPv6 " : ""}address is unhealthy, so all of them stay`
      : `left out as unhealthy: ${failing.join(", ")}`;
    problems.push({ level: "warning", code: "unhealthy", source: name, message });
  }
  return { leaving, problems };
}
