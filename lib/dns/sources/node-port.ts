import { isReady, nodeAddresses } from "../../cluster/pool/nodes.ts";
import { clusterMembers } from "../../cluster/pool/pool.ts";
import type { KubeObject } from "../../cluster/types.ts";
import { defaultPool } from "../../config/schema/config.ts";
import { groupBy } from "../../util/collections.ts";
import type { Endpoint } from "../model/endpoint.ts";
import { nameFault } from "../model/names.ts";
import type { Side } from "./annotated-names.ts";
import { choiceAnnotation } from "./annotations.ts";
import type { Index, SourceContext } from "./source.ts";
import { isIPv6, nodeOf, nodesByName, type Pod, type Service, selectedPods } from "./workloads.ts";

export const everyNode: Index = { ...nodesByName, keysOf: () => [""] };

const rolePrefix = "node-role.kubernetes.io/";

export function nodePortEndpoints(service: Service, names: string[], context: SourceContext): Endpoint[] {
  const access = choiceAnnotation(service, "access", ["public", "private"], context);
  const { possible, serving } = nodesOf(service, context);
  // Health plays no part here, so that an outage or a drain cannot turn a public name private.
  const isPublic = access
    ? access === "public"
    : possible.some((node) => nodeAddresses(node, "external").length > 0);
  const targets = liveAddresses(serving, isPublic ? "external" : "internal", context);
  const role = access || isPublic ? undefined : "fallback";
  return names.flatMap((name): Endpoint[] => [
    { name, targets, role, stated: access === "private" },
    ...srvEndpoints(service, name, context),
  ]);
}

export function kopsNodePortTargets(service: Service, side: Side, context: SourceContext): string[] {
  const workers = nodesOf(service, context).serving.filter(hasNodeRole);
  if (side === "internal") return liveAddresses(workers, side, context);
  // dns-controller counts an internal IPv6 address as external too.
  const withIPv6 = workers.filter((node) => nodeAddresses(node, "internal").some(isIPv6));
  return [
    ...liveAddresses(workers, "external", context),
    ...liveAddresses(withIPv6, "internal", context).filter(isIPv6),
  ];
}

function hasNodeRole({ metadata: { labels = {} } }: KubeObject): boolean {
  const roles = Object.keys(labels).filter((key) => key.startsWith(rolePrefix));
  if (roles.length > 0) return roles.includes(`${rolePrefix}node`);
  return (labels["kubernetes.io/role"] || "node") === "node";
}

/** The nodes that could take the Service's traffic, and those of them whose pods are fit to. */
function nodesOf(
  service: Service,
  context: SourceContext,
): Record<"possible" | "serving", readonly KubeObject[]> {
  if (service.spec?.externalTrafficPolicy !== "Local") {
    const nodes = context.find(everyNode, "");
    return { possible: nodes, serving: nodes };
  }
  const pods = selectedPods(service, context);
  const running = pods.filter((pod) => pod.status?.phase === "Running");
  const ready = running.filter(isReady);
  const staying = ready.filter((pod) => !pod.metadata.deletionTimestamp);
  const best = [staying, ready].find((tier) => tier.length > 0) ?? running;
  const hosts = (some: Pod[]): KubeObject[] => [...new Set(some.flatMap((pod) => nodeOf(pod, context)))];
  return { possible: hosts(pods), serving: hosts(best) };
}

/** The addresses of those of `nodes` that a pool of the whole cluster would hold. */
function liveAddresses(nodes: readonly KubeObject[], address: Side, context: SourceContext): string[] {
  // The other nodes matter only to the guard against mass NotReady.
  const judged = nodes.every(isReady) ? nodes : context.find(everyNode, "");
  const pool = clusterMembers("", judged, { ...defaultPool, address });
  const byName = new Map(nodes.map((node) => [node.metadata.name, node]));
  const members = "nodes" in pool ? pool.nodes.filter(({ name }) => byName.has(name)) : [];
  const spared = members.filter(({ name }) => !isReady(byName.get(name) as KubeObject));
  if (spared.length > 0) {
    context.warn(
      `over ${defaultPool.maxNotReadyPercent}% of the nodes with an ${address} IP are NotReady; ` +
        "the control plane is the likelier fault, so they stay",
    );
  }
  return members.flatMap(({ ips }) => ips);
}

/** Named after the Service, not the port, as external-dns names them. */
function srvEndpoints(service: Service, host: string, context: SourceContext): Endpoint[] {
  if (host.startsWith("*") || nameFault(host) || context.config.types?.includes("SRV") === false) return [];
  const ports = (service.spec?.ports ?? []).filter((port) => port?.nodePort);
  return [...groupBy(ports, (port) => (port.protocol || "TCP").toLowerCase())].flatMap(
    ([protocol, group]) => {
      const name = `_${service.metadata.name}._${protocol}.${host}`;
      const fault = nameFault(name);
      if (!fault) return { name, type: "SRV", targets: group.map((port) => `0 50 ${port.nodePort} ${host}`) };
      context.warn(`${name} SRV is not published: ${fault}`);
      return [];
    },
  );
}
