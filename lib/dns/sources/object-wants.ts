import type { KubeObject } from "../../cluster/types.ts";
import type { SourceConfig } from "../../config/schema/source.ts";
import { messageOf } from "../../util/errors.ts";
import type { Problem } from "../../util/problems.ts";
import { awsZoneIdOf } from "../model/alias-targets.ts";
import { type Endpoint, type Wish, wishesOf } from "../model/endpoint.ts";
import { fillName } from "../model/name-template.ts";
import { isWithin, nameFault, normalizeName } from "../model/names.ts";
import { type Origin, rank, tagsOfItem } from "../model/origin.ts";
import { targetOf } from "../model/record-set.ts";
import type { Claim, Doubt } from "../model/wanted.ts";
import { NotFetched, Unread } from "./related.ts";
import type { SourceContext, SourceKind } from "./source.ts";

/** One entry of `dns.sources`, applied to one kind in one cluster. */
export interface Reading {
  config: SourceConfig;
  kind: SourceKind;
  cluster: string;
  input: string;
  /** Put before an object's name in reports; empty with one cluster. */
  prefix: string;
  zoneNames: readonly string[];
  find: SourceContext["find"];
}

export interface ObjectWants {
  claims: Claim[];
  doubts: Doubt[];
  problems: Problem[];
  /** Names that it has no address for. */
  waiting: {
    name: string;
    setIdentifier?: string;
    origin: Origin;
    source: string;
    cluster: string;
    zones?: readonly string[];
  }[];
  /** Names that its namespace may not claim through this entry. */
  disallowedNames: { name: string; source: string }[];
  /** Why a list that it depends on could not be read. */
  unread?: string;
}

const defaultTtl = 300;

/** What one object asks of DNS. Throws only `NotFetched`. */
export function wantsOf(object: KubeObject, reading: Reading): ObjectWants {
  const { config, kind, cluster, input } = reading;
  const { name: item, namespace: tenant = "", creationTimestamp: createdAt } = object.metadata;
  const origin = { rank: rank.object, input, tenant, item };
  const source = `${reading.prefix}${object.kind.toLowerCase()} ${tenant}/${item}`;
  const { zones } = config;
  const wants: ObjectWants = { claims: [], doubts: [], problems: [], waiting: [], disallowedNames: [] };
  const doubt = (error: unknown, keeps: Partial<Doubt>): void => {
    const message = messageOf(error);
    // One unread list is one problem, however many objects depend on it.
    const from = error instanceof Unread ? `source ${config.kind}` : source;
    if (error instanceof Unread) wants.unread = message;
    wants.doubts.push({
      level: "error",
      code: error instanceof Unread ? "cluster-unread" : "invalid-object",
      source: from,
      message,
      rank: rank.object,
      fed: [],
      zones,
      ...keeps,
    });
  };
  const context: SourceContext = {
    config,
    find: reading.find,
    withTemplateNames: (own) => withTemplateNames(own, object, reading),
    warn: (message) => wants.problems.push({ level: "warning", code: "partly-ignored", source, message }),
  };

  let endpoints: Endpoint[] = [];
  try {
    const ours = kind.endpointsOf(object, context).filter((each) => isForUs(each, reading));
    endpoints = ours.filter((each) => mayClaim(config, normalizeName(each.name)));
    const barred = config.namespaces ? ours.filter((each) => !endpoints.includes(each)) : [];
    wants.disallowedNames = barred.map(({ name }) => ({ name: normalizeName(name), source }));
    if (endpoints.length === 0) return { ...wants, problems: [] };
    const options = kind.optionsOf?.(object, context);
    endpoints = endpoints.map((each) => ({ ...options, ...definedIn(each) }));
  } catch (error) {
    if (error instanceof NotFetched) throw error;
    doubt(error, { fed: tagsOfItem(origin), names: endpoints.map(({ name }) => normalizeName(name)) });
    return wants;
  }

  const { ttl = defaultTtl, alias, evaluateTargetHealth } = config;
  for (const endpoint of endpoints) {
    const name = normalizeName(endpoint.name);
    try {
      const wishes = wishesOf({ ttl, alias, evaluateTargetHealth, ...definedIn(endpoint) });
      if (wishes.length === 0)
        wants.waiting.push({ name, setIdentifier: endpoint.setIdentifier, origin, source, cluster, zones });
      for (const wish of wishes.flatMap((each) => withinTypes(config, each)))
        wants.claims.push({ ...wish, origin, source, cluster, createdAt, zones });
    } catch (error) {
      // A mangled name may stand for any of the object's names that now seems to be gone.
      if (nameFault(name)) doubt(error, { named: tagsOfItem(origin) });
      else doubt(error, { fed: tagsOfItem(origin), names: [name], confined: true });
    }
  }
  return wants;
}

function definedIn(endpoint: Endpoint): Endpoint {
  return Object.fromEntries(Object.entries(endpoint).filter(([, value]) => value !== undefined)) as Endpoint;
}

function allowsType({ types }: SourceConfig, type: string | undefined): boolean {
  return type === undefined || (types?.some((each) => each === type) ?? true);
}

/** A CNAME that becomes an alias counts as the A and AAAA that it is written as. */
function withinTypes(config: SourceConfig, wish: Wish): Wish[] {
  const { alias, set } = wish;
  const isAlias = alias && (alias.asked ?? Boolean(alias.aliasZoneId ?? awsZoneIdOf(targetOf(set) ?? "")));
  if (!isAlias) return allowsType(config, set.Type) ? [wish] : [];
  const [family, other] = (["A", "AAAA"] as const).filter(
    (type) => allowsType(config, type) && (isAlias === true || isAlias === type),
  );
  if (!family) return allowsType(config, "CNAME") ? [{ ...wish, alias: undefined }] : [];
  return [other ? wish : { ...wish, alias: { ...alias, asked: family } }];
}

/** Clusters commonly hold names that are served elsewhere. A name that is not valid may have been meant for us. */
function isForUs({ name: text, type }: Endpoint, { config, zoneNames }: Reading): boolean {
  const name = normalizeName(text);
  const here = zoneNames.some((zone) => isWithin(name, zone)) || nameFault(name) !== undefined;
  return here && (type === "CNAME" || allowsType(config, type));
}

function mayClaim({ domains, excludeDomains }: SourceConfig, name: string): boolean {
  const holds = (domain: string): boolean =>
    domain.startsWith(".") ? name.endsWith(domain) : isWithin(name, domain);
  return nameFault(name) !== undefined || ((domains?.some(holds) ?? true) && !excludeDomains?.some(holds));
}

function withTemplateNames(
  own: readonly string[],
  object: KubeObject,
  { config, cluster }: Reading,
): string[] {
  if (!config.nameTemplate || (own.length > 0 && !config.combineNameTemplate)) return [...own];
  const { name, namespace, labels, annotations } = object.metadata;
  const fields = { plain: { name, namespace, kind: object.kind, cluster }, maps: { labels, annotations } };
  // Split before it is filled in, so that a comma in an annotation adds no name.
  return [...own, ...config.nameTemplate.split(",").map((template) => fillName(template.trim(), fields))];
}
