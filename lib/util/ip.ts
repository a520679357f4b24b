import { isIPv4, isIPv6 } from "node:net";
import ipaddr from "ipaddr.js";
import { compareText } from "./collections.ts";

/**
 * An address in one spelling (IPv6 in compressed lower-case hexadecimal), or undefined for anything else.
 * Short, octal and hexadecimal IPv4 forms and IPv6 zones are refused: programs disagree on their meaning.
 */
export function canonicalIp(text: string): string | undefined {
  if (isIPv4(text)) return text;
  if (!isIPv6(text) || text.includes("%")) return undefined;
  // The URL parser keeps the bits of `::1.2.3.4`, which ipaddr.js would turn into `::ffff:1.2.3.4`.
  return new URL(`http://[${text}]`).hostname.slice(1, -1);
}

/** Numeric order of canonical addresses, with IPv4 before IPv6. */
export function compareIps(a: string, b: string): number {
  return compareText(sortKey(a), sortKey(b));
}

function sortKey(ip: string): string {
  return ip.includes(":")
    ? `6${String.fromCharCode(...ipaddr.IPv6.parse(ip).parts)}`
    : `4${String.fromCharCode(...ip.split(".").map(Number))}`;
}
