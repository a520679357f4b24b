import ipaddr from "ipaddr.js";
import type { HealthCheckConfig } from "../../config/schema/health.ts";
import { canonicalIp } from "../../util/ip.ts";

/** One address, or a load balancer's host name, whose health decides whether `name` answers with it. */
export interface Checked {
  name: string;
  target: string;
  check: HealthCheckConfig;
}

export interface Verdict {
  /** Only the function's own probes make this false. */
  healthy: boolean;
  /** The Route 53 check to attach. */
  checkId?: string;
  /** It is not published yet, and its check is still to be made. */
  waits?: boolean;
  /** It is a load balancer that turned out to be internal, so the function probes it. */
  internal?: boolean;
  /** Route 53's checks could not be read, so what is attached must stay. */
  unread?: string;
}

export type Health = (checked: Checked) => Verdict;

/** A name has one check, so this tells all that are checked apart. */
export const checkedKey = ({ name, target }: Checked): string => `${name} ${target}`;

/** They lead nowhere, and stand for public addresses in examples. */
const documentation = ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"].map((cidr) =>
  ipaddr.parseCIDR(cidr),
);

/** Clusters also number their nodes from special-use ranges, such as 240.0.0.0/4 and 198.18.0.0/15. */
export function isPublic(ip: string): boolean {
  const address = ipaddr.process(ip);
  return address.range() === "unicast" || ipaddr.subnetMatch(address, { documentation }, "") !== "";
}

/** Route 53's checkers reach only public addresses. A host name is taken to be public, unless AWS says not. */
export function checkerOf({ target, check }: Checked, internal = false): "route53" | "function" {
  const isPrivate = canonicalIp(target) ? !isPublic(target) : internal || target.startsWith("internal-");
  return check.by ?? (isPrivate ? "function" : "route53");
}

export const portOf = ({ port, protocol }: HealthCheckConfig): number =>
  port ?? (protocol === "http" ? 80 : 443);

/** For the Host header and SNI. A wildcard is asked for by a name that it covers. */
export const hostOf = ({ name, check }: Checked): string =>
  check.host ?? name.replace(/^\*/, "kubecast-health");

export const intervalOf = ({ interval }: Pick<HealthCheckConfig, "interval">): number => interval ?? 10_000;

/** Whether a probe at `at` is a new one. The slack is for a schedule that is as long as the interval. */
export const isIntervalApart = (
  check: Pick<HealthCheckConfig, "interval">,
  earlier: number,
  at: number,
): boolean => Math.abs(at - earlier) >= intervalOf(check) * 0.9;
