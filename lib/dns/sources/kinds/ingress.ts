import type { KubeObject } from "../../../cluster/types.ts";
import type { Endpoint } from "../../model/endpoint.ts";
import { distinctNames } from "../annotated-names.ts";
import { choiceAnnotation, isForOtherController, listAnnotation } from "../annotations.ts";
import { annotatedOptions } from "../set-options.ts";
import type { SourceContext, SourceKind } from "../source.ts";
import { loadBalancerTargets, present } from "../workloads.ts";

interface Ingress extends KubeObject {
  spec?: { ingressClassName?: string; rules?: { host?: string }[]; tls?: { hosts?: string[] }[] };
}

export const source: SourceKind = {
  resources: ["ingresses.networking.k8s.io"],
  endpointsOf,
  optionsOf: annotatedOptions,
};

function endpointsOf(ingress: Ingress, context: SourceContext): Endpoint[] {
  if (!hasWantedClass(ingress, context))
    return context.skip("filtered", "its class is not among ingressClasses");
  if (isForOtherController(ingress, context)) return [];
  const annotated = listAnnotation(ingress, "target", context);
  const targets = annotated.length > 0 ? annotated : loadBalancerTargets(ingress);
  return distinctNames(context.withTemplateNames(namesOf(ingress, context))).map((name) => ({
    name,
    targets,
  }));
}

function hasWantedClass({ spec, metadata }: Ingress, { config }: SourceContext): boolean {
  const name = spec?.ingressClassName || metadata.annotations?.["kubernetes.io/ingress.class"];
  return config.ingressClasses?.includes(name ?? "") ?? true;
}

function namesOf(ingress: Ingress, context: SourceContext): string[] {
  const choices = ["defined-hosts-only", "annotation-only"] as const;
  const only = choiceAnnotation(ingress, "ingress-hostname-source", choices, context);
  const ruleHosts = (ingress.spec?.rules ?? []).flatMap((rule) => present(rule?.host));
  const tls = context.config.ignoreTlsHosts ? [] : (ingress.spec?.tls ?? []);
  const tlsHosts = tls.flatMap((entry) => entry?.hosts ?? []).filter(Boolean);
  return [
    ...(only === "annotation-only" ? [] : [...ruleHosts, ...tlsHosts]),
    ...(only === "defined-hosts-only" ? [] : listAnnotation(ingress, "hostname", context)),
  ];
}
