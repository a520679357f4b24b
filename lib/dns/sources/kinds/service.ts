import type { Endpoint } from "../../model/endpoint.ts";
import { type AnnotatedNames, annotatedNames, type Side, sides, templateNames } from "../annotated-names.ts";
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
  const all = [...new Set([...external, ...names.internal])];
  if (all.length === 0)
    return names.external.length > 0
      ? context.skip("filtered", "it has only a cluster IP, and publishClusterIP is off")
      : [];

  if (annotated.length > 0) return pointing(all, annotated);
  if (headless) return headlessEndpoints(service, all, context);
  if (type === "NodePort") return nodePortEndpoints(service, all, context);
  if (type === "ExternalName")
    return pointing(all, externalIPs?.length ? externalIPs : present(externalName));
  if (type === "ClusterIP") return pointing(all, present(clusterIP));
  return [
    ...pointing(external, externalIPs?.length ? externalIPs : loadBalancerTargets(service)),
    ...pointing(names.internal, present(clusterIP)),
  ];
}

function kopsEndpoints(service: Service, names: string[], side: Side, context: SourceContext): Endpoint[] {
  const type = typeOf(service);
  if (names.length === 0 || (type !== "LoadBalancer" && type !== "NodePort")) return [];
  const targets =
    type === "NodePort" ? kopsNodePortTargets(service, side, context) : loadBalancerTargets(service);
  return names.map((name) => ({ ...kopsOptions(service), name, targets }));
}

function pointing(names: readonly string[], targets: readonly string[]): Endpoint[] {
  return names.map((name) => ({ name, targets }));
}
