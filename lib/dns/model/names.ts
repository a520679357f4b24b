import { domainToASCII } from "node:url";

/** The form in which names are compared: lower case, no final dot, `*` for a wildcard. */
export function normalizeName(name: string): string {
  return name.trim().toLowerCase().replace(/\.$/, "").replaceAll("\\052", "*");
}

/** The form in which Route 53 lists a name. */
export function listedName(name: string): string {
  return `${name.replaceAll("*", "\\052")}.`;
}

export function isWithin(name: string, domain: string): boolean {
  return domain === "" || name === domain || name.endsWith(`.${domain}`);
}

/** As `domains` reads it: with a leading dot, only what is below. */
export const matchesDomain = (name: string, domain: string): boolean =>
  domain.startsWith(".") ? name.endsWith(domain) : isWithin(name, domain);

/** One name, or with `*.` all that are below. */
export const matchesName = (name: string, pattern: string): boolean =>
  pattern.startsWith("*.") ? name.endsWith(pattern.slice(1)) : name === pattern;

/** Why a normalised name cannot be published, if it cannot. */
export function nameFault(name: string): string | undefined {
  if (name.length > 253) return "it is longer than 253 characters";
  if (/[\u0080-\uffff]/.test(name) && domainToASCII(name)) {
    return `write international names in Punycode, as ${domainToASCII(name)}`;
  }
  for (const [position, label] of name.split(".").entries()) {
    if (label === "") return "it has an empty label";
    if (label.length > 63) return "it has a label longer than 63 characters";
    if (label === "*" && position === 0) continue;
    if (label.includes("*")) return "a wildcard must be the whole first label";
    if (!/^[a-z0-9_-]+$/.test(label)) return "a label may hold only letters, digits, - and _";
  }
  return undefined;
}

/** The normalised name; throws if it cannot be published. */
export function parseName(text: string): string {
  const name = normalizeName(text);
  const fault = nameFault(name);
  if (fault) throw new Error(`${JSON.stringify(text.slice(0, 300))} is not a valid DNS name: ${fault}`);
  return name;
}

export function markerDomain(zone: string): string {
  return `_kubecast.${zone}`;
}

export function balancerDomain(zone: string): string {
  return `kubecast-lb.${zone}`;
}

export const isBelow = (name: string, domain: string): boolean => name !== domain && isWithin(name, domain);
