import { Resolver } from "node:dns/promises";
import { isIPv4, isIPv6 } from "node:net";
import { ConfigError, codeOf } from "../util/errors.ts";

/** A name that is no zone has no servers. `fault` is a code such as ETIMEOUT. */
export type PublicAnswer = { servers: string[] } | { fault: string };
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
