import type { ClusterConfig } from "../../config/schema/config.ts";
import { defaultLifetimeMs, minLifetimeMs } from "../../config/schema/credential.ts";
import type { TokenClaims } from "./claims.ts";

const hourMs = 3_600_000;

export const lifetimeOf = ({ rotate }: ClusterConfig): number =>
  (typeof rotate === "object" && rotate.lifetime) || defaultLifetimeMs;

/** Halfway through the token's real lifetime, and sooner where that would leave too few hourly attempts. */
export function renewalTime({ issuedAt, expiresAt }: TokenClaims & { expiresAt: Date }): Date {
  const lifetimeMs = issuedAt ? expiresAt.getTime() - issuedAt.getTime() : defaultLifetimeMs;
  return new Date(expiresAt.getTime() - Math.max(lifetimeMs / 2, minLifetimeMs));
}

/** Such as `7d`, `36h` or `90m`. */
export function describeLifetime(ms: number): string {
  if (ms > 24 * hourMs && ms % (24 * hourMs) === 0) return `${ms / 24 / hourMs}d`;
  return ms % hourMs === 0 ? `${ms / hourMs}h` : `${Math.round(ms / 60_000)}m`;
}

/** What to tell the user about a lifetime that hourly renewal cannot safely keep up with. */
export function tooShort(grantedMs: number, askedMs: number): string | undefined {
  if (grantedMs >= minLifetimeMs) return undefined;
  const risk =
    grantedMs <= hourMs
      ? "hourly renewal cannot keep it alive"
      : "one missed hourly renewal may let it expire";
  return askedMs >= minLifetimeMs
    ? `the server shortened the token's lifetime to ${describeLifetime(grantedMs)}, so ${risk}; raise its --service-account-max-token-expiration to 3h or more`
    : `the token lasts only ${describeLifetime(grantedMs)}, so ${risk}; ask for 3h or more`;
}
