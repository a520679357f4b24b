import { parse, resolve } from "node:path";
import type { Config, PoolConfig } from "../config/schema/config.ts";
import { syntaxOf } from "../output/content-type.ts";
import type { Delimiters, EngineName } from "../template/engine.ts";
import type { SyntaxName } from "../template/syntaxes.ts";
import { ConfigError } from "../util/errors.ts";
import { chosen } from "./choose.ts";

export interface RenderFlags {
  config?: string;
  snapshot?: string;
  pool?: string;
  cluster?: string;
  engine?: EngineName;
  var?: string[];
}

export interface RenderTarget {
  clusters: Config["clusters"];
  cluster?: string;
  pool?: { name: string; config: PoolConfig };
  vars: Config["vars"];
  syntax: SyntaxName;
  engine?: EngineName;
  delimiters?: Delimiters;
}

function parseVar(assignment: string): [string, string] {
  const equals = assignment.indexOf("=");
  if (equals < 1) throw new ConfigError(`--var ${assignment}: expected NAME=VALUE, such as port=8080`);
  return [assignment.slice(0, equals), assignment.slice(equals + 1)];
}

function usersOf(config: Config, template: string) {
  const users = [...Object.values(config.outputs), ...(config.dns?.records ?? [])];
  return users.filter((user) => user.template === template);
}

/** The setting that the config's users of this template agree on. */
function configured<Setting extends "pool" | "cluster" | "engine">(
  config: Config,
  template: string,
  setting: Setting,
) {
  const values = new Set(usersOf(config, template).map((user) => user[setting]));
  const names = [...values].filter((name) => name !== undefined);
  if (names.length > 1) {
    throw new ConfigError(
      `${template} is used with several ${setting}s (${names.join(", ")}); choose one with --${setting}`,
    );
  }
  return names[0];
}

/** That of its output; without one, by its own name, such as `page.html.hbs`. */
function syntaxOfTemplate(config: Config, template: string): SyntaxName {
  const outputs = Object.entries(config.outputs).filter(([, output]) => output.template === template);
  // Its values are put in after it is parsed.
  if (outputs.length === 0 && usersOf(config, template).length > 0) return "none";
  const named = [template, parse(template).name].map((name) => syntaxOf(name, {}));
  const found = outputs.length > 0 ? outputs.map(([key, output]) => syntaxOf(key, output)) : named;
  return found.find((syntax) => syntax !== "lines" && syntax !== "none") ?? (found[0] as SyntaxName);
}

/** What `render` reads and gives to the template at this absolute path: flags win over the config. */
export function renderTarget(config: Config, template: string, flags: RenderFlags): RenderTarget {
  const vars = { ...config.vars, ...Object.fromEntries((flags.var ?? []).map(parseVar)) };
  const cluster = flags.cluster ?? configured(config, template, "cluster");
  if (cluster !== undefined) chosen("cluster", cluster, config.clusters);
  const name = flags.pool ?? configured(config, template, "pool");
  const pool = name === undefined ? undefined : { name, config: chosen("pool", name, config.pools) };
  const engine = flags.engine ?? configured(config, template, "engine");
  const delimiters = engine === "handlebars" ? undefined : usersOf(config, template)[0]?.delimiters;
  const target = {
    clusters: config.clusters,
    cluster,
    pool,
    vars,
    syntax: syntaxOfTemplate(config, template),
    engine,
    delimiters,
  };
  if (flags.snapshot === undefined) return target;

  // A snapshot holds one cluster and promises an offline run, so it becomes the only cluster.
  const only = cluster ?? pool?.config.clusters?.[0] ?? Object.keys(config.clusters)[0] ?? "default";
  return {
    ...target,
    clusters: { [only]: { snapshot: resolve(flags.snapshot) } },
    cluster: only,
    pool: pool && { name: pool.name, config: { ...pool.config, clusters: [only] } },
  };
}
