import type { Endpoint } from "../../model/endpoint.ts";
import {
  type AnnotatedNames,
  annotatedNames,
  asInternal,
  type Side,
  sides,
  templateNames,
} from "../annotated-names.ts";
import { isForOtherController, kopsOptions, listAnnotation } from "../annotations.ts";
import { headlessEndpoints, podsByName, slicesByService } from "../headless.ts";
import { everyNode, kopsNodePortTargets, nodePortEndpoints } from "../node-port.ts";
import { annotatedOptions } from "../set-options.ts";
import type { SourceContext, SourceKind } from "../source.ts";
import { loadBalancerTargets, nodesByName, podsByLabel, present, type Service } from "../workloads.ts";

export const source: SourceKind = {
  resources: ["services"],
  // Only headless Services have their slices read, and only they and NodePorts lead to pods and nodes.
  lookups({ serviceTypes = ["ClusterIP"] }) {
    const headless = serviceTypes.includes("ClusterIP");
    const workloads =
      headless || serviceTypes.includes("NodePort") ? [everyNode, nodesByName, podsByLabel, podsByName] : [];
    return [...workloads, ...(headless ? [slicesByService] : [])].map((index) => ({ index }));
  },
  endpointsOf,
  optionsOf: annotatedOptions,
};

const typeOf = (service: Service): string => service.spec?.type || "ClusterIP";

function endpointsOf(service: Service, context: SourceContext): Endpoint[] {
  const wanted = context.config.serviceTypes?.some((type) => type === typeOf(service)) ?? true;
  if (!wanted) return context.skip("filtered", "its type is not among serviceTypes");
  if (isForOtherController(service, context)) return [];
  const names = annotatedNames(service, context);
  return [
    ...externalDnsEndpoints(service, names, context),
    ...sides.flatMap((side) => kopsEndpoints(service, names.kops[side], side, context)),
  ];
}

function externalDnsEndpoints(service: Service, names: AnnotatedNames, context: SourceContext): Endpoint[] {
  const { clusterIP, externalIPs, externalName } = service.spec ?? {};
  const type = typeOf(service);
  const annotated = listAnnotation(service, "target", context);
  const headless = type === "ClusterIP" && clusterIP === "None";
  const reachable =
    type !== "ClusterIP" || headless || annotated.length > 0 || context.config.publishClusterIP;
  const external = reachable ? [...names.external, ...templateNames(names, context)] : [];
  if (external.length + names.internal.length === 0)
    return names.external.length > 0
      ? context.skip("filtered", "it has only a cluster IP, and publishClusterIP is off")
      : [];

  // A name in both annotations has two answers only on a load balancer.
  const isBalancer = type === "LoadBalancer" && annotated.length === 0;
  const outer = new Set(external);
  const internal = names.internal.filter((name) => isBalancer || !outer.has(name));
  const endpointsAt = (some: string[], side: Side): Endpoint[] => {
    if (some.length === 0) return [];
    if (annotated.length > 0) return some.map((name) => ({ name, targets: annotated, stated: true }));
    if (headless) return headlessEndpoints(service, some, context);
    if (type === "NodePort") return nodePortEndpoints(service, some, context);
    if (type === "ClusterIP" || (isBalancer && side === "internal"))
      return pointing(some, present(clusterIP));
    const stated = externalIPs?.length ? externalIPs : type === "ExternalName" && present(externalName);
    return stated
      ? some.map((name) => ({ name, targets: stated, stated: true }))
      : pointing(some, loadBalancerTargets(service));
  };
  return [...endpointsAt([...outer], "external"), ...endpointsAt(internal, "internal").map(asInternal)];
}

function kopsEndpoints(service: Service, names: string[], side: Side, context: SourceContext): Endpoint[] {
  const type = typeOf(service);
  if (names.length === 0 || (type !== "LoadBalancer" && type !== "NodePort")) return [];
  const targets =
    type === "NodePort" ? kopsNodePortTargets(service, side, context) : loadBalancerTargets(service);
  const endpoints = names.map((name) => ({ ...kopsOptions(service), name, targets }));
  return side === "internal" ? endpoints.map(asInternal) : endpoints;
}

function pointing(names: readonly string[], targets: readonly string[]): Endpoint[] {
  return names.map((name) => ({ name, targets }));
}
