import { builtInResources } from "../cluster/built-in.ts";
import { findResource, type NamedResource } from "../cluster/resources.ts";

/** A resource as RBAC names it. `namespaced` is undefined where only discovery could tell. */
export interface RbacResource {
  group: string;
  resource: string;
  namespaced?: boolean;
  /** What was assumed in reading the name. */
  assumption?: string;
}

/** `Kind plural shortName…` of the custom resources that templates commonly ask for without their group. */
const table: Record<string, { namespaced: string[]; cluster?: string[] }> = {
  "gateway.networking.k8s.io": {
    namespaced: [
      "Gateway gateways gtw",
      "GRPCRoute grpcroutes",
      "HTTPRoute httproutes",
      "ReferenceGrant referencegrants refgrant",
      "TCPRoute tcproutes",
      "TLSRoute tlsroutes",
      "UDPRoute udproutes",
    ],
    cluster: ["GatewayClass gatewayclasses gc"],
  },
  "externaldns.k8s.io": { namespaced: ["DNSEndpoint dnsendpoints"] },
  "cert-manager.io": {
    namespaced: [
      "Certificate certificates cert certs",
      "CertificateRequest certificaterequests cr crs",
      "Issuer issuers",
    ],
    cluster: ["ClusterIssuer clusterissuers"],
  },
};

const wellKnown: NamedResource[] = Object.entries(table).flatMap(([group, scopes]) =>
  Object.entries(scopes).flatMap(([scope, rows]) =>
    rows.map((row) => {
      const [kind = "", plural = "", ...shortNames] = row.split(" ");
      return { group, version: "", plural, kind, namespaced: scope === "namespaced", shortNames };
    }),
  ),
);

/** What a kubectl name stands for, without discovery. Undefined where its group cannot be told. */
export function rbacResource(text: string): RbacResource | undefined {
  // Rules know no versions.
  const name = text.toLowerCase().replace(/^([^.]+)\.v\d+((alpha|beta)\d+)?\./, "$1.");
  const builtIn = findResource(builtInResources, name);
  const known = builtIn ?? findResource(wellKnown, name);
  if (known) {
    const { group, plural: resource, namespaced } = known;
    const assumed = !builtIn && !name.includes(".");
    return { group, resource, namespaced, assumption: assumed ? `${resource}.${group}` : undefined };
  }
  // A custom group has a dot. The pattern also keeps out `*` and subresources.
  const [, word, group] = /^([a-z][a-z\d-]*)\.([a-z\d-]+(?:\.[a-z\d-]+)+)$/.exec(name) ?? [];
  if (!word || !group) return undefined;
  const resource = pluralOf(word);
  return { group, resource, assumption: resource === word ? undefined : `${resource}.${group}` };
}

/** By the rule that most definitions follow. */
function pluralOf(word: string): string {
  if (/(ss|us|x|ch|sh)$/.test(word)) return `${word}es`;
  if (word.endsWith("s")) return word;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}
