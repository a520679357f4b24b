import * as z from "zod";
import { duration } from "./duration.ts";

const hourMs = 3_600_000;

/** An hourly renewal can then miss a run. */
export const minLifetimeMs = 3 * hourMs;
/** The API server refuses more than 2^32 seconds. */
export const maxLifetimeMs = 2 ** 32 * 1000;
export const defaultLifetimeMs = 7 * 24 * hourMs;

const lifetime = duration
  .refine((ms) => ms >= minLifetimeMs, "must be at least 3h, since the token is renewed hourly")
  .refine((ms) => ms <= maxLifetimeMs, "must be at most 49710d, the API server's limit");

export const credentialFields = {
  rotate: z
    .union(
      [
        z.boolean(),
        z.strictObject({
          lifetime: lifetime.optional().describe("What to ask the server for. Default: 7d."),
        }),
      ],
      { error: "expected true, or a lifetime of at least 3h, such as { lifetime: 7d }" },
    )
    .optional()
    .describe("Renew the token, which must be in ssm or secretsManager, before it expires."),
  eks: z
    .strictObject({
      name: z
        .string()
        .regex(/^[A-Za-z0-9][\w-]{0,99}$/, "expected the cluster's name in EKS, not its ARN")
        .describe("The cluster's name in EKS."),
      region: z
        .string()
        .regex(/^[a-z]+(-[a-z]+)+-\d+$/, "expected an AWS region such as eu-west-1")
        .describe("The cluster's AWS region."),
    })
    .optional()
    .describe("Sign in to an EKS cluster with the caller's IAM identity."),
};

/** Why kubecast could not put a new token in this place, if it could not. */
export function unwritable(token: { ssm?: string; secretsManager?: string } | undefined): string | undefined {
  if (!token?.ssm && !token?.secretsManager)
    return "needs a token in ssm or secretsManager, such as token: { ssm: /kubecast/token }";
  if (token.ssm && /:[^:/]*$/.test(token.ssm))
    return "needs the token's parameter without a version or label, or a new token would never be read";
  return undefined;
}
