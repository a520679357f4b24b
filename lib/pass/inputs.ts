import { basename } from "node:path";
import { readPool } from "../cluster/pool/pool.ts";
import type { ClusterReader, Pool } from "../cluster/types.ts";
import type { OutputConfig } from "../config/schema/config.ts";
import type { RecordInputs } from "../dns/wanted/read-records.ts";
import { syntaxOf } from "../output/content-type.ts";
import { limits } from "../template/limits.ts";
import type { Rendered, RenderInputs, Template } from "../template/types.ts";
import { Held } from "../util/errors.ts";
import type { Budget } from "./budget.ts";
import type { Runtime } from "./runtime.ts";
import type { Queriers, State } from "./state/state.ts";

/** One view of the clusters, shared by outputs and DNS. */
export interface Inputs extends RecordInputs {
  renderer(key: string, output: OutputConfig, timeLimitMs?: number): Promise<Renderer>;
  /** The pools that something has asked for. */
  poolsRead(): Promise<Pool[]>;
}

type Renderer = (timestamp: Date) => Promise<Rendered<Buffer>>;
type TemplateUse = Pick<OutputConfig, "template" | "engine" | "delimiters" | "pool" | "cluster">;

/** What `log` gave in each template's latest render, by its output or its file. */
export type Logs = Map<string, string[]>;

/** What a pass lends. Without `state`, nothing is kept and nothing stands in. */
interface Lent {
  state?: State;
  logs?: Logs;
  budget?: Budget;
}

/** The time for each of so many renders, which leaves as much again for writing. */
export function timeShare(budget: Budget, renders: number): number {
  return Math.max(0, Math.min(limits.renderMs, budget.leftMs() / (renders + 1)));
}

export function openInputs(
  runtime: Runtime,
  reader: ClusterReader,
  now: Date,
  { state, logs, budget }: Lent = {},
): Inputs {
  const { config } = runtime;
  const pools = new Map<string, Promise<Pool>>();

  function pool(name: string): Promise<Pool> {
    const settings = Object.hasOwn(config.pools, name) ? config.pools[name] : undefined;
    if (!settings) throw new Error(`no pool is named ${JSON.stringify(name)}`);
    const reading =
      pools.get(name) ?? readPool(name, settings, reader, (cluster) => state?.of(`pool ${name}`, cluster));
    pools.set(name, reading);
    return reading;
  }

  async function wholePool(name: string): Promise<Pool> {
    const read = await pool(name);
    const reason = read.unread[0]?.message ?? read.tooFew;
    if (reason) throw new Held(reason);
    return read;
  }

  async function prepare(
    name: string,
    use: TemplateUse,
    queriers: Queriers,
  ): Promise<[Template, Omit<RenderInputs, "allowSecrets" | "syntax">]> {
    const { partials, helpers, vars, env, dropIn } = config;
    const { engine, delimiters } = use;
    // The engine loads while the nodes are on their way.
    const [nodes, template] = await Promise.all([
      use.pool === undefined ? undefined : wholePool(use.pool),
      runtime.template({ location: use.template, engine, delimiters, partials, helpers }),
    ]);
    return [
      template,
      {
        reader: state?.noting(queriers, reader) ?? reader,
        cluster: use.cluster,
        vars,
        env,
        dropIn,
        onLog: logs && ((lines) => logs.set(name, lines)),
        pool: nodes,
        timestamp: now,
      },
    ];
  }

  return {
    reader,
    owner: config.owner ?? "",
    now,
    pool,
    lastKnownSources: (cluster) => state?.of("sources", cluster),
    poolsRead: () => Promise.all(pools.values()),
    async renderer(key, output, timeLimitMs) {
      const [template, inputs] = await prepare(key, output, "outputs");
      const rules = { allowSecrets: output.allowSecrets, syntax: syntaxOf(key, output), timeLimitMs };
      return renderingOnDemand(template, { ...inputs, ...rules });
    },
    async renderRecords(record) {
      const [template, inputs] = await prepare(basename(record.template), record, "records templates");
      const templates = config.dns?.records.filter((each) => each.template).length ?? 1;
      const timeLimitMs = budget && timeShare(budget, templates);
      // DNS is public, so no setting lets a Secret into it.
      return (await template.renderData({ ...inputs, allowSecrets: false, syntax: "none", timeLimitMs }))
        .result;
    },
  };
}

/** A changed output is rendered at two timestamps. One that never reads it need be rendered only once. */
function renderingOnDemand(template: Template, inputs: RenderInputs): Renderer {
  let timeless: Rendered<Buffer> | undefined;
  return async (timestamp) => {
    if (timeless) return timeless;
    let dated = false;
    const rendered = await template.renderFile({
      ...inputs,
      get timestamp() {
        dated = true;
        return timestamp;
      },
    });
    if (!dated) timeless = rendered;
    return rendered;
  };
}
