import {
  CreateSecretCommand,
  GetSecretValueCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
} from "@aws-sdk/client-secrets-manager";
import { withClient } from "./with-client.ts";

export function readSecret(name: string, abortSignal: AbortSignal): Promise<string> {
  return withClient(SecretsManagerClient, name, async (client) => {
    const secret = await client.send(new GetSecretValueCommand({ SecretId: name }), { abortSignal });
    return secret.SecretString ?? new TextDecoder().decode(secret.SecretBinary);
  });
}

/** A new version, which Secrets Manager encrypts with the secret's own key. An ARN cannot be created. */
export function writeSecret(name: string, SecretString: string, abortSignal: AbortSignal): Promise<void> {
  return withClient(SecretsManagerClient, name, async (client) => {
    try {
      await client.send(new PutSecretValueCommand({ SecretId: name, SecretString }), { abortSignal });
    } catch (error) {
      if ((error as Error).name !== "ResourceNotFoundException" || name.startsWith("arn:")) throw error;
      await client.send(new CreateSecretCommand({ Name: name, SecretString }), { abortSignal });
    }
  });
}
