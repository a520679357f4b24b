import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Option } from "commander";
import { openClusters } from "../../cluster/clusters.ts";
import { readPool } from "../../cluster/pool/pool.ts";
import type { ClusterReader, Pool } from "../../cluster/types.ts";
import { loadTemplate } from "../../template/load.ts";
import { ConfigError, Held } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { printable } from "../../util/printable.ts";
import { configOption, newCommand, repeatable } from "../arguments.ts";
import { exitStatus } from "../exit-status.ts";
import { optionalConfig } from "../optional-config.ts";
import { type RenderFlags, type RenderTarget, renderTarget } from "../render-target.ts";
import { log } from "../terminal.ts";

async function wholePool(target: RenderTarget["pool"], reader: ClusterReader): Promise<Pool | undefined> {
  if (!target) return undefined;
  const pool = await readPool(target.name, target.config, reader);
  for (const warning of pool.warnings) log("warning", warning);
  const fault = pool.unread.map(({ message }) => message).join("\n") || pool.tooFew;
  if (fault) throw new Held(fault);
  return pool;
}

export async function run(args: string[]): Promise<number> {
  const command = newCommand("kubecast render", "Print one rendered template. A config is optional.", [
    "kubecast render pods.hbs   # from kubectl's current context",
    "kubecast render nginx.conf.hbs --snapshot cluster.yaml --var port=8080",
    "kubecast render ips.hbs -c prod.yaml --pool edge",
  ])
    .argument("<template>", "the template file")
    .addOption(configOption())
    .option("--snapshot <file>", "read this snapshot and no live cluster")
    .option("--pool <name>", "the pool to give the template (default: that of its output)")
    .option("--cluster <name>", "the cluster for queries that name none (default: that of its output)")
    .addOption(
      new Option(
        "--engine <name>",
        "the template's language (default: that of its output or extension)",
      ).choices(["handlebars", "go"]),
    )
    .addOption(repeatable("--var <name=value>", "set vars.NAME to this text"))
    .parse(args, { from: "user" });
  const flags = command.opts<RenderFlags>();
  const location = resolve(command.processedArgs[0]);
  if (!existsSync(location)) throw new ConfigError(`cannot read ${location}: no such file`);

  const config = await optionalConfig(flags.config);
  const target = renderTarget(config, location, flags);
  const { engine, delimiters } = target;
  const template = await loadTemplate({
    location,
    engine,
    delimiters,
    partials: config.partials,
    helpers: config.helpers,
  });
  const clusters = openClusters(target.clusters);
  try {
    const reader = clusters.reader(new AbortController().signal);
    const { result } = await template.renderFile({
      reader,
      cluster: target.cluster,
      vars: target.vars,
      env: config.env,
      pool: await wholePool(target.pool, reader),
      allowSecrets: true,
      syntax: target.syntax,
      onLog: (lines) => process.stderr.write(lines.map((line) => `log: ${printable(line)}\n`).join("")),
      timestamp: new Date(),
    });
    await print(result);
    return exitStatus.done;
  } finally {
    clusters.close();
  }
}
