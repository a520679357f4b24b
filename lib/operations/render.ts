import { parse, resolve } from "node:path";
import { readPool } from "../cluster/pool/pool.ts";
import type { Pool } from "../cluster/types.ts";
import type { Config } from "../config/schema/config.ts";
import { syntaxOf } from "../output/content-type.ts";
import type { EngineName } from "../template/engine.ts";
import { loadTemplate } from "../template/load.ts";
import type { SyntaxName } from "../template/syntaxes.ts";
import { ConfigError, Held } from "../util/errors.ts";
import { chosen } from "./choose.ts";
import { withRuntime } from "./with-runtime.ts";

export interface RenderChoices {
  snapshot?: string;
  pool?: string;
  cluster?: string;
  engine?: EngineName;
  var?: string[];
}

interface RenderOptions extends RenderChoices {
  onWarning(message: string): void;
  onLog(lines: string[]): void;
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

/** What `render` reads and gives to the template at this absolute path: choices win over the config. */
export function renderTarget(config: Config, template: string, choices: RenderChoices) {
  const vars = { ...config.vars, ...Object.fromEntries((choices.var ?? []).map(parseVar)) };
  const cluster = choices.cluster ?? configured(config, template, "cluster");
  if (cluster !== undefined) chosen("cluster", cluster, config.clusters);
  const name = choices.pool ?? configured(config, template, "pool");
  const pool = name === undefined ? undefined : { name, config: chosen("pool", name, config.pools) };
  const engine = choices.engine ?? configured(config, template, "engine");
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
  if (choices.snapshot === undefined) return target;

  // A snapshot holds one cluster and promises an offline run, so it becomes the only cluster.
  const only = cluster ?? pool?.config.clusters?.[0] ?? Object.keys(config.clusters)[0] ?? "default";
  return {
    ...target,
    clusters: { [only]: { snapshot: resolve(choices.snapshot) } },
    cluster: only,
    pool: pool && { name: pool.name, config: { ...pool.config, clusters: [only] } },
  };
}

/** One template's text. It is for the user's own eyes, so it may read Secrets. */
export async function renderTemplate(config: Config, location: string, options: RenderOptions) {
  const { clusters, pool, engine, delimiters, ...inputs } = renderTarget(config, location, options);
  const { partials, helpers, env } = config;
  const template = await loadTemplate({ location, engine, delimiters, partials, helpers });
  return withRuntime({ ...config, clusters }, async (runtime) => {
    const reader = runtime.clusters.reader(new AbortController().signal);
    const { result } = await template.renderFile({
      ...inputs,
      reader,
      env,
      pool: pool && wholePool(await readPool(pool.name, pool.config, reader), options),
      allowSecrets: true,
      onLog: options.onLog,
      timestamp: runtime.now(),
    });
    return result;
  });
}

function wholePool(pool: Pool, { onWarning }: RenderOptions): Pool {
  for (const warning of pool.warnings) onWarning(warning);
  const fault = pool.unread.map(({ message }) => message).join("\n") || pool.tooFew;
  if (fault) throw new Held(fault);
  return pool;
}
