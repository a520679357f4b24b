import { parseLabelSelector } from "../../../cluster/label-selector.ts";
import type { KubeObject } from "../../../cluster/types.ts";
import type { SourceConfig } from "../../../config/schema/source.ts";
import { groupBy, sortedUnique } from "../../../util/collections.ts";
import type { Endpoint } from "../../model/endpoint.ts";
import { nameFault, normalizeName } from "../../model/names.ts";
import { choiceAnnotation, isForOtherController, listAnnotation } from "../annotations.ts";
import {
  gatewayGroup,
  listenerHosts,
  namespacesByName,
  narrowerHost,
  protocolsOfRoute,
} from "../gateway-listeners.ts";
import { type Parent, parentsOf } from "../gateway-parents.ts";
import { annotatedOptions } from "../set-options.ts";
import type { Index, Lookup, SourceContext, SourceKind } from "../source.ts";

const gatewaysByName: Index = {
  resource: `gateways.${gatewayGroup}`,
  keysOf: ({ metadata }) => [metadata.name],
};

export const source: SourceKind = {
  // Without a version, each kind is read at the one that the cluster prefers for it.
  resources: Object.keys(protocolsOfRoute).map((kind) => `${kind.toLowerCase()}s.${gatewayGroup}`),
  optional: true,
  lookups: (config) => [{ index: gatewaysByName, ...gatewayScope(config) }, { index: namespacesByName }],
  endpointsOf(route, context) {
    if (isForOtherController(route, context)) return [];
    const parents = parentsOf(route);
    if (parents.length === 0)
      return context.skip("not-attached", "it has no Gateway as its parent, or each has refused it");
    const endpoints = parents.flatMap((parent) => endpointsThrough(parent, route, context));
    // United, so that a parent that never gets an address does not freeze what the others give.
    return Array.from(
      groupBy(endpoints, ({ name }) => name),
      ([name, each]) => ({
        name,
        targets: sortedUnique(each.flatMap(({ targets }) => targets)),
      }),
    );
  },
  optionsOf: annotatedOptions,
};

function gatewayScope({ namespaces, gateways }: SourceConfig): Omit<Lookup, "index"> {
  if (!namespaces) return {};
  if (gateways?.every((name) => name.includes("/")))
    return { namespaces: gateways.map((name) => name.slice(0, name.indexOf("/"))) };
  return {
    everywhere:
      "a route may name a Gateway in any namespace, so Gateways are granted in all; " +
      "to narrow that, list them under gateways as NAMESPACE/NAME or NAMESPACE/*",
  };
}

function endpointsThrough(parent: Parent, route: KubeObject, context: SourceContext): Endpoint[] {
  const { kind, namespace, name } = parent;
  const held = (): Endpoint[] =>
    hostsOf(route, context)
      .filter(Boolean)
      .map((host) => ({ name: host, targets: [] }));
  if (kind !== "Gateway") {
    context.warn(`its parent ${kind} ${namespace}/${name} is not followed; only Gateways are`);
    return held();
  }
  const { gateways, gatewaySelector = "" } = context.config;
  const spellings = [name, `${namespace}/${name}`, `${namespace}/*`];
  if (gateways && !spellings.some((each) => gateways.includes(each)))
    return context.skip("filtered", `its Gateway ${namespace}/${name} is not among gateways`);

  context.through(spellings.filter((each) => gateways?.includes(each)));

  const [gateway] = context.find(gatewaysByName, name, namespace);
  if (!gateway) {
    context.warn(`its Gateway ${namespace}/${name} does not exist`);
    return held();
  }
  if (!parseLabelSelector(gatewaySelector)(gateway.metadata.labels))
    return context.skip("filtered", `its Gateway ${namespace}/${name} does not match gatewaySelector`);
  if (isForOtherController(gateway, context)) return [];

  const listeners = listenerHosts(gateway, parent, route, context);
  const names = hostsOf(route, context).flatMap((host) =>
    // A mangled name matches no listener; passed on, it is reported and not taken for a removal.
    host && nameFault(host) ? [host] : listeners.flatMap((listener) => narrowerHost(host, listener) || []),
  );
  if (names.length === 0)
    context.skip("not-attached", `no listener of Gateway ${namespace}/${name} admits it under a name`);
  const targets = parent.accepted ? addressesOf(gateway, context) : [];
  return [...names.map((each) => ({ name: each, targets })), ...(parent.accepted ? [] : held())];
}

/** Normalised. An empty name stands for whatever the listener is called. */
function hostsOf(route: KubeObject, context: SourceContext): string[] {
  const { hostnames = [] } = (route.spec ?? {}) as { hostnames?: string[] };
  const only = choiceAnnotation(
    route,
    "gateway-hostname-source",
    ["defined-hosts-only", "annotation-only"],
    context,
  );
  const defined = only === "annotation-only" ? [] : hostnames;
  const annotated = only === "defined-hosts-only" ? [] : listAnnotation(route, "hostname", context);
  const hosts = context.withTemplateNames([...defined, ...annotated]).map(normalizeName);
  return only === undefined && hostnames.length === 0 ? [...hosts, ""] : hosts;
}

function addressesOf(gateway: KubeObject, context: SourceContext): string[] {
  const annotated = listAnnotation(gateway, "target", context);
  if (annotated.length > 0) return annotated;
  const { addresses = [] } = (gateway.status ?? {}) as { addresses?: { type?: string; value: string }[] };
  // Any other type is a handle that only the Gateway's controller can resolve.
  return addresses
    .filter(({ type = "IPAddress" }) => type === "IPAddress" || type === "Hostname")
    .map(({ value }) => value);
}
