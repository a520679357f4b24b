import { nodeAddresses } from "../../cluster/pool/nodes.ts";
import type { KubeObject } from "../../cluster/types.ts";
import { groupBy } from "../../util/collections.ts";
import type { Endpoint } from "../model/endpoint.ts";
import { choiceAnnotation, listAnnotation } from "./annotations.ts";
import type { Index, SourceContext } from "./source.ts";
import { isFinished, nodeOf, type Pod, present, type Service, selectedPods } from "./workloads.ts";

interface SliceEntry {
  addresses?: string[];
  conditions?: { ready?: boolean };
  targetRef?: { kind?: string; name?: string };
}

interface Slice extends KubeObject {
  addressType?: string;
  endpoints?: SliceEntry[];
}

/** Something behind the Service. Without targets, it only keeps its own name. */
interface Backend {
  hostname: string | undefined;
  targets: string[];
}

export const slicesByService: Index = {
  resource: "endpointslices.discovery.k8s.io",
  keysOf: (slice) => present(slice.metadata.labels?.["kubernetes.io/service-name"]),
};

export const podsByName: Index = { resource: "pods", keysOf: (pod) => [pod.metadata.name] };

export function headlessEndpoints(service: Service, names: string[], context: SourceContext): Endpoint[] {
  const backends = backendsOf(service, context);
  const targetsOf = (some: Backend[]): string[] => [...new Set(some.flatMap(({ targets }) => targets))];
  const named = [...groupBy(backends, ({ hostname }) => hostname)].filter(([hostname]) => hostname);
  const parents = new Set(
    context.toMultiply(
      names.filter((name) => !name.startsWith("*")),
      named.length,
    ),
  );
  const targets = targetsOf(backends);
  const pods = named.map(([hostname, group]) => ({ hostname, targets: targetsOf(group) }));
  return names.flatMap((name) => [
    { name, targets },
    ...(parents.has(name) ? pods : []).map(({ hostname, targets }) => ({
      name: `${hostname}.${name}`,
      targets,
      perPod: true,
    })),
  ]);
}

function backendsOf(service: Service, context: SourceContext): Backend[] {
  const kind = choiceAnnotation(service, "endpoints-type", ["NodeExternalIP", "HostIP"], context);
  const hasSelector = Object.keys(service.spec?.selector ?? {}).length > 0;
  const selected = new Set(selectedPods(service, context));

  function targetsOf(pod: Pod, address: string[]): string[] {
    const warn = (message: string): void => context.warn(`pod ${pod.metadata.name}: ${message}`);
    const annotated = listAnnotation(pod, "target", { warn });
    if (annotated.length > 0) return annotated;
    if (kind === "NodeExternalIP")
      return nodeOf(pod, context).flatMap((node) => nodeAddresses(node, "external"));
    return kind === "HostIP" ? present(pod.status?.hostIP) : address;
  }

  const serving = readyEntries(service, context).flatMap(({ addresses, targetRef }): Backend[] => {
    const address = present(addresses?.[0]);
    if (targetRef?.kind !== "Pod")
      return hasSelector || kind ? [] : [{ hostname: undefined, targets: address }];
    const pods: readonly Pod[] = context.find(podsByName, targetRef.name ?? "", service.metadata.namespace);
    return pods
      .filter((pod) => (hasSelector ? selected.has(pod) : !isFinished(pod)))
      .map((pod) => ({ hostname: pod.spec?.hostname, targets: targetsOf(pod, address) }));
  });
  // A pod that restarts is in no slice until it has an address.
  return [...serving, ...[...selected].map((pod) => ({ hostname: pod.spec?.hostname, targets: [] }))];
}

function readyEntries({ metadata, spec }: Service, context: SourceContext): SliceEntry[] {
  const slices: readonly Slice[] = context.find(slicesByService, metadata.name, metadata.namespace);
  return slices
    .filter((slice) => slice.addressType !== "FQDN")
    .flatMap((slice) => slice.endpoints ?? [])
    .filter((entry) => entry && (spec?.publishNotReadyAddresses || entry.conditions?.ready !== false));
}
