import type { AgentOptions } from "node:https";
import type { Connection } from "./http.ts";

const addressOf = ({ server }: Connection): string => server.href.replace(/\/$/, "");

function authoritiesOf({ agent }: Connection): string[] {
  const pem = String((agent as { options?: AgentOptions }).options?.ca ?? "").replace(/\s/g, "");
  return pem.match(/-----BEGINCERTIFICATE-----[^-]+/g) ?? [];
}

/** A cluster may have a private and a public address, so its CA identifies it too. Contacts neither. */
export function sameCluster(one: Connection, other: Connection): boolean {
  if (addressOf(one) === addressOf(other)) return true;
  // A gateway serves many clusters under one certificate, each at a path.
  if (one.server.pathname !== "/" || other.server.pathname !== "/") return false;
  return authoritiesOf(one).some((certificate) => authoritiesOf(other).includes(certificate));
}
