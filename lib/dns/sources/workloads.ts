// The fields of Services, Pods and Nodes that sources read. A snapshot may lack any of them.
import { nodeAddresses } from "../../cluster/pool/nodes.ts";
import type { KubeObject } from "../../cluster/types.ts";
import type { Index, SourceContext } from "./source.ts";

export interface Service extends KubeObject {
  spec?: {
    type?: string;
    clusterIP?: string;
    externalIPs?: string[];
    externalName?: string;
    externalTrafficPolicy?: string;
    publishNotReadyAddresses?: boolean;
    selector?: Record<string, string>;
    ports?: { protocol?: string; nodePort?: number }[];
  };
}

export interface Pod extends KubeObject {
  spec?: { nodeName?: string; hostname?: string; hostNetwork?: boolean };
  status?: { phase?: string; podIP?: string; hostIP?: string };
}

export const nodesByName: Index = {
  resource: "nodes",
  clusterScoped: true,
  view: "pool",
  keysOf: (node) => [node.metadata.name],
};

export const podsByLabel: Index = {
  resource: "pods",
  keysOf: (pod) => Object.entries(pod.metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`),
};

export function present(...values: (string | undefined)[]): string[] {
  return values.filter((value): value is string => Boolean(value));
}

export function isFinished(pod: Pod): boolean {
  return pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
}

/** The unfinished pods that a Service selects; none without a selector. */
export function selectedPods(service: Service, context: SourceContext): Pod[] {
  const selector = Object.entries(service.spec?.selector ?? {});
  const [fewest = []] = selector
    .map(([key, value]) => context.find(podsByLabel, `${key}=${value}`, service.metadata.namespace))
    .sort((a, b) => a.length - b.length);
  return fewest.filter(
    (pod) => !isFinished(pod) && selector.every(([key, value]) => pod.metadata.labels?.[key] === value),
  );
}

export function nodeOf(pod: Pod, context: SourceContext): readonly KubeObject[] {
  return pod.spec?.nodeName ? context.find(nodesByName, pod.spec.nodeName) : [];
}

export const isIPv6 = (ip: string): boolean => ip.includes(":");

/** Clouds report a node's public IPv6 address as internal. */
export function outwardAddresses(node: KubeObject): string[] {
  return [...nodeAddresses(node, "external"), ...nodeAddresses(node, "internal").filter(isIPv6)];
}

/** The addresses and host names in the status of a Service or an Ingress. */
export function loadBalancerTargets(object: KubeObject): string[] {
  const { status } = object as {
    status?: { loadBalancer?: { ingress?: { ip?: string; hostname?: string }[] } };
  };
  return (status?.loadBalancer?.ingress ?? []).flatMap((entry) => present(entry?.ip, entry?.hostname));
}
