import type { Need } from "../access/needs.ts";
import { parseJson } from "../cluster/client/http.ts";
import type { Transport } from "../cluster/client/transport.ts";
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
    (allowed) =>
      allowed ? ok(`may ${what}`) : failed(`may not ${what}; needed by ${need.because.join(", ")}`, remedy),
    (error) =>
      warning(
        `cannot tell whether it may ${what}: ${messageOf(error)}`,
        "allow it to create selfsubjectaccessreviews, or ask with `kubectl auth can-i`",
      ),
  );
}
