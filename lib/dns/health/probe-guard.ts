import ipaddr from "ipaddr.js";
import { canonicalIp } from "../../util/ip.ts";

const subnets = (...cidrs: string[]) => cidrs.map((cidr) => ipaddr.parseCIDR(cidr));

const forbidden = {
  "link-local": subnets("169.254.0.0/16", "fe80::/10"),
  // Those of AWS, Google, Alibaba, Azure and Oracle that are not link-local.
  "a cloud's metadata service": subnets(
    "fd00:ec2::/112",
    "fd20:ce::254/128",
    "100.100.100.200/32",
    "168.63.129.16/32",
    "192.0.0.192/32",
  ),
  unspecified: subnets("0.0.0.0/8", "::/128"),
  "multicast or broadcast": subnets("224.0.0.0/4", "255.255.255.255/32", "ff00::/8"),
  loopback: subnets("127.0.0.0/8", "::1/128"),
};

/** IPv6 ranges that lead to an IPv4 address, by where its bytes are. */
const carriers = {
  last: subnets("::/96", "::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48"),
  afterPrefix: subnets("2002::/16"),
};

function kindOf(address: ipaddr.IPv4 | ipaddr.IPv6): string {
  const kind = ipaddr.subnetMatch(address, forbidden, "");
  const place = ipaddr.subnetMatch(address, carriers, "");
  if (kind || !place) return kind;
  const start = place === "last" ? 12 : 2;
  return kindOf(new ipaddr.IPv4(address.toByteArray().slice(start, start + 4)));
}

/** Why an address may not be probed. Whoever can write to a cluster chooses the addresses. */
export function refusalOf(address: string, allowLoopback = false): string | undefined {
  const ip = canonicalIp(address);
  if (!ip) return `${address} is not a plain IP address`;
  const kind = kindOf(ipaddr.parse(ip));
  if (kind === "loopback")
    return allowLoopback ? undefined : `${address} is loopback; set allowLoopback to probe it`;
  return kind ? `${address} is ${kind}` : undefined;
}
