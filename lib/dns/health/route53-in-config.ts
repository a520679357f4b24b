import type { DnsConfig } from "../../config/schema/dns.ts";
import type { HealthCheckConfig } from "../../config/schema/health.ts";

export function healthChecksIn(dns: DnsConfig | undefined): HealthCheckConfig[] {
  return [...(dns?.balance ?? []), ...(dns?.records ?? [])].flatMap((entry) => entry.healthCheck ?? []);
}

/** Without `by`, the addresses decide, and the config does not tell what they will be. */
export function mayUseRoute53Checks(dns: DnsConfig | undefined): boolean {
  return healthChecksIn(dns).some(({ by }) => by !== "function");
}
