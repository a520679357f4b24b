import { Resolver } from "node:dns/promises";
import { isIPv4, isIPv6 } from "node:net";
import { isWithin, normalizeName } from "../dns/model/names.ts";
import { valuesOf } from "../dns/model/record-set.ts";
import type { ObservedZone } from "../dns/zones/observe.ts";
import { sortedUnique } from "../util/collections.ts";
import { ConfigError, codeOf } from "../util/errors.ts";
import { type Deadline, failed, ok, skipped, type Verdict, warning } from "./finding.ts";

const normalized = (servers: string[]): string[] => sortedUnique(servers.map(normalizeName));

function serversAt(name: string, { listing = [] }: ObservedZone): string[] {
  return normalized(
    listing.filter((set) => set.Type === "NS" && normalizeName(set.Name) === name).flatMap(valuesOf),
  );
}

/** The configured zone that must hold the delegation, if there is one. */
function parentOf(child: ObservedZone, zones: ObservedZone[]): ObservedZone | undefined {
  const isAbove = (name: string): boolean => name !== child.name && isWithin(child.name, name);
  const [nearest] = zones
    .filter(({ name, zone, private: isPrivate }) => !isPrivate && !zone.config.file && isAbove(name))
    .sort((a, b) => b.name.length - a.name.length);
  const hasZoneBetween = nearest?.listing?.some(({ Type, Name }) => {
    const name = normalizeName(Name);
    return Type === "NS" && name !== nearest.name && isAbove(name);
  });
  return hasZoneBetween ? undefined : nearest;
}

function compare(where: string, theirs: string[], own: string[], remedy: string): Verdict {
  if (theirs.length === 0) return failed(`${where} has no delegation to it`, remedy);
  if (theirs.join() === own.join()) return ok(`${where} names its name servers`);
  const listed = theirs.join(", ");
  return theirs.some((server) => own.includes(server))
    ? warning(`${where} names ${listed}, which matches its name servers only in part`, remedy)
    : failed(`${where} names other name servers: ${listed}`, remedy);
}

function judgeParent(child: ObservedZone, own: string[], parent: ObservedZone): Verdict {
  const where = `the zone ${parent.name}`;
  if (parent.error) return skipped(`${where} cannot be read`);
  const theirs = serversAt(child.name, parent);
  if (theirs.length === 0 && child.zone.config.create)
    return warning(
      `${where} does not delegate it yet`,
      "run `kubecast sync`, or deploy: a pass delegates it",
    );
  return compare(where, theirs, own, `in ${where}, set the NS records of ${child.name} to ${own.join(", ")}`);
}

function judgePublic(name: string, own: string[], answer: PublicAnswer): Verdict {
  const remedy = `at the registrar or in the parent zone, set the NS records of ${name} to ${own.join(", ")}`;
  if ("servers" in answer)
    return compare("public DNS", normalized(answer.servers), own, `${remedy}; caches may lag by two days`);
  if (answer.fault === "ESERVFAIL")
    return warning(
      "the resolver answered SERVFAIL, as it does for a delegation to the wrong servers",
      remedy,
    );
  return warning(
    `public DNS could not be asked (${answer.fault})`,
    "name a resolver that this machine can reach with --resolver, or pass --no-public-dns",
  );
}

/** Without `lookUp`, public DNS is not asked. */
export async function checkDelegation(
  child: ObservedZone,
  zones: ObservedZone[],
  { lookUp, deadline }: { lookUp?: LookUp; deadline: Deadline },
): Promise<Verdict[]> {
  if (child.zone.config.file) return [skipped("a file zone has no delegation")];
  if (child.private) return [skipped("a private zone has no delegation")];
  if (child.error) return [skipped("the zone cannot be read")];
  const parent = parentOf(child, zones);
  if (child.missing) {
    if (parent) return [skipped(`the zone does not exist yet; kubecast delegates it from ${parent.name}`)];
    const remedy =
      "after the first sync, run doctor again for the name servers to give the registrar or parent zone";
    return [warning("the zone does not exist yet, and no configured zone can delegate it", remedy)];
  }

  const own = serversAt(child.name, child);
  const byParent = parent ? [judgeParent(child, own, parent)] : [];
  if (!lookUp) return [...byParent, skipped("public DNS was not asked, because of --no-public-dns")];
  if (parent && !parent.error && !serversAt(child.name, parent).some((server) => own.includes(server)))
    return [...byParent, skipped(`public DNS was not asked, as ${parent.name} does not delegate it`)];
  return [...byParent, judgePublic(child.name, own, await lookUp(child.name, deadline()))];
}

/** A name that is no zone has no servers. `fault` is a code such as ETIMEOUT. */
type PublicAnswer = { servers: string[] } | { fault: string };
export type LookUp = (name: string, signal: AbortSignal) => Promise<PublicAnswer>;

export function parseResolver(text: string): string {
  if (isIPv6(text)) return `[${text}]:53`;
  const [, v6 = "", v4 = "", port = "53"] = /^(?:\[(.+)\]|([\d.]+))(?::(\d+))?$/.exec(text) ?? [];
  if ((isIPv6(v6) || isIPv4(v4)) && Number(port) >= 1 && Number(port) <= 65_535)
    return `${v4 || `[${v6}]`}:${Number(port)}`;
  throw new ConfigError(
    "--resolver: expected an IP address and a port, such as 192.0.2.53:53 or [2001:db8::53]:53",
  );
}

/** Asks `server`, or else this machine's resolvers. */
export function nameServerLookUp(server?: string): LookUp {
  return async (name, signal) => {
    const resolver = new Resolver({ timeout: 2000, tries: 2 });
    if (server) resolver.setServers([server]);
    signal.addEventListener("abort", () => resolver.cancel());
    try {
      return { servers: await resolver.resolveNs(name) };
    } catch (error) {
      const code = String(codeOf(error));
      if (code === "ENOTFOUND" || code === "ENODATA") return { servers: [] };
      return { fault: code === "ECANCELLED" ? "ETIMEOUT" : code };
    }
  };
}
