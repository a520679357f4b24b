import { type AccessOptions, accessNeeds, type Need } from "../access/needs.ts";
import { templateReads } from "../access/template-reads.ts";
import { parseJson } from "../cluster/client/http.ts";
import type { Transport } from "../cluster/client/transport.ts";
import type { Config } from "../config/schema/config.ts";
import { messageOf } from "../util/errors.ts";
import { type Deadline, failed, ok, type Verdict, warning, within } from "./finding.ts";

const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

function describe({ verb, group, resource, resourceName, namespace }: Need): string {
  const what = [group ? `${resource}.${group}` : resource, resourceName].filter(Boolean).join(" ");
  return `${verb} ${what} ${namespace ? `in namespace ${namespace}` : "cluster-wide"}`;
}

/** The server answers a review without storing it. */
async function isAllowed(need: Need, transport: Transport, signal: AbortSignal): Promise<boolean> {
  const { verb, group, namespace, resourceName: name } = need;
  const [resource, subresource] = need.resource.split("/");
  const review = {
    apiVersion: "authorization.k8s.io/v1",
    kind: "SelfSubjectAccessReview",
    spec: { resourceAttributes: { verb, group, resource, subresource, namespace, name } },
  };
  const { body } = await transport.request({ path, body: review }, signal, 1);
  const allowed = parseJson<{ status?: { allowed?: unknown } }>(body)?.status?.allowed;
  if (typeof allowed !== "boolean") throw new Error("the answer is no access review");
  return allowed;
}

export function checkPermission(
  need: Need,
  transport: Transport,
  { deadline, remedy }: { deadline: Deadline; remedy: string },
): Promise<Verdict> {
  const what = describe(need);
  return within(deadline, (signal) => isAllowed(need, transport, signal)).then(
    (allowed) => {
      if (allowed) return ok(`may ${what}`);
      const because = need.because.join(", ");
      return need.optional
        ? warning(`may not ${what}, which tells ${because}; a pass works without it`, remedy)
        : failed(`may not ${what}; needed by ${because}`, remedy);
    },
    (error) =>
      warning(
        `cannot tell whether it may ${what}: ${messageOf(error)}`,
        "allow it to create selfsubjectaccessreviews, or ask with `kubectl auth can-i`",
      ),
  );
}

export interface KnownNeeds {
  needs: Need[];
  /** The first line of the fault of each template whose queries could not be told. */
  unknown: string[];
}

/** A broken template must not hide what the rest of the config needs. */
export async function knownNeeds(config: Config, options: AccessOptions): Promise<KnownNeeds> {
  const unknown: string[] = [];
  async function isSound(use: Parameters<typeof templateReads>[1]): Promise<boolean> {
    try {
      await templateReads(config, use);
      return true;
    } catch (error) {
      unknown.push(messageOf(error).replace(/:?\n.*/s, ""));
      return false;
    }
  }
  const outputs: Config["outputs"] = {};
  for (const [key, output] of Object.entries(config.outputs)) {
    if (await isSound(output)) outputs[key] = output;
  }
  const dns: Config["dns"] = config.dns && { ...config.dns, records: [] };
  for (const record of config.dns?.records ?? []) {
    const { template } = record;
    if (!template || (await isSound({ ...record, template, allowSecrets: false }))) dns?.records.push(record);
  }
  return { needs: (await accessNeeds({ ...config, outputs, dns }, options)).needs, unknown };
}
