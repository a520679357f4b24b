// What the docs say that settings and facts ask for. Nothing here comes from lib/.
import { nodeDomain, poolHost } from "../deployment.ts";
import { ailments } from "../probe-address.ts";
import type { Settings } from "./settings.ts";
import { addressOf } from "./site.ts";

/** `NAME TYPE VALUE`, or `file KEY LINE`. */
export type Item = string;

/** What an accident took is among them. */
export function wantedBy(settings: Settings): Set<Item> {
  const { namespaces, className, loosened, roles, probes, texts, template } = settings;
  const sites = Object.values(settings.clusters);
  const members = sites.flatMap(({ nodes }) =>
    nodes.filter(({ role, state }) => roles.includes(role) && !state),
  );
  const addresses = members.map(addressOf);
  const healthy = addresses.filter((address) => !probes || !ailments.has(address));
  const apps = sites
    .flatMap((site) => site.apps)
    .filter((app) =>
      app.className === "preview"
        ? loosened
        : app.className === className && (namespaces?.includes(app.namespace) ?? true),
    );
  const listed = template === "shpo.hbs" ? [] : sites[0].apps.filter(({ namespace }) => namespace === "shop");
  const lines = [
    ...addresses.map((address) => `file nodes ${address}`),
    ...listed.map(({ name }) => `file shop ${name}`),
  ];
  return new Set([
    ...(healthy.length > 0 ? healthy : addresses).map((address) => `${poolHost} A ${address}`),
    ...members.map((node) => `${node.name}.${nodeDomain} A ${addressOf(node)}`),
    ...texts.map((name) => `${name} TXT "text"`),
    ...apps.flatMap(({ hosts, target }) => hosts.map((host) => `${host} A ${target}`)),
    ...(template ? lines : []),
  ]);
}
