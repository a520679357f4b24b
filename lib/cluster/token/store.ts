import type { Reference } from "../../config/schema/config.ts";
import { messageOf } from "../../util/errors.ts";
import { redact } from "../../util/redact.ts";

export const placeOf = ({ ssm, secretsManager }: Reference): string =>
  ssm ? `SSM parameter ${ssm}` : `Secrets Manager secret ${secretsManager}`;

/** For a reference that `unwritable` has passed. */
export async function storeToken(reference: Reference, token: string, signal: AbortSignal): Promise<void> {
  const { ssm, secretsManager } = reference;
  try {
    if (ssm) await (await import("../../aws/ssm.ts")).writeParameter(ssm, token, signal);
    else
      await (await import("../../aws/secrets-manager.ts")).writeSecret(String(secretsManager), token, signal);
  } catch (error) {
    const actions = ssm
      ? "ssm:GetParameterHistory and ssm:PutParameter"
      : "secretsmanager:PutSecretValue (secretsmanager:CreateSecret while it is missing)";
    // AWS quotes a value that fails validation.
    const said = redact(messageOf(error), token);
    const reason =
      (error as Error).name === "AccessDeniedException"
        ? `access denied; allow ${actions} on it, and the use of its KMS key if that is your own`
        : said;
    throw new Error(`cannot write ${placeOf(reference)}: ${reason}`);
  }
}
