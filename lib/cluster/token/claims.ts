import { parseJson } from "../client/http.ts";
import { valueAt } from "../objects.ts";

export interface TokenClaims {
  namespace?: string;
  serviceAccount?: string;
  issuedAt?: Date;
  expiresAt?: Date;
}

/** What a JWT says of itself, unverified. Any other token says nothing. */
export function tokenClaims(token: string): TokenClaims {
  const parts = token.trim().split(".");
  if (parts.length !== 3) return {};
  const payload = parseJson(Buffer.from(parts[1] ?? "", "base64url"));
  const subject = valueAt(payload, "sub");
  const account = typeof subject === "string" && /^system:serviceaccount:([\w.-]+):([\w.-]+)$/.exec(subject);
  const issuedAt = dateOf(valueAt(payload, "iat"));
  const expiresAt = dateOf(valueAt(payload, "exp"));
  return {
    ...(account && { namespace: account[1], serviceAccount: account[2] }),
    ...(issuedAt && { issuedAt }),
    ...(expiresAt && { expiresAt }),
  };
}

function dateOf(seconds: unknown): Date | undefined {
  const date = new Date(typeof seconds === "number" ? seconds * 1000 : Number.NaN);
  return Number.isNaN(date.getTime()) ? undefined : date;
}
