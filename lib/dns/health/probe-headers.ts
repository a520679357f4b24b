import { validateHeaderValue } from "node:http";
import { resolveReference } from "../../config/references.ts";
import type { HealthCheckConfig } from "../../config/schema/health.ts";

/** Values by their reference. */
export type Secrets = Map<string, { value: Promise<string>; readAt: number; failed?: true }>;

const keptMs = 300_000;

/** A secret that could not be read is asked for once in a round of probes, which share `now`. */
export async function headersOf(
  check: HealthCheckConfig,
  secrets: Secrets,
  now: number,
  signal: AbortSignal,
): Promise<Record<string, string>> {
  const headers = Object.entries(check.headers ?? {}).map(async ([name, reference]) => {
    const key = JSON.stringify(reference);
    let secret = secrets.get(key);
    if (!secret || Math.abs(now - secret.readAt) > (secret.failed ? 0 : keptMs)) {
      secret = { value: resolveReference(reference, signal), readAt: now };
      secrets.set(key, secret);
    }
    try {
      const value = await secret.value;
      validateHeaderValue(name, value);
      return [name, value];
    } catch (error) {
      secret.failed = true;
      throw error;
    }
  });
  return Object.fromEntries(await Promise.all(headers));
}
