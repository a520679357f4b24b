import { loadConfig } from "../../config/load.ts";
import { configSchema } from "../../config/schema/config.ts";
import { normalizeName } from "../../dns/model/names.ts";
import { runRelease } from "../../operations/release.ts";
import { openRuntime } from "../../pass/runtime.ts";
import { sortedUnique } from "../../util/collections.ts";
import { ConfigError } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { printableJson } from "../../util/printable.ts";
import { configOption, defaultConfig, newCommand, repeatable } from "../arguments.ts";
import { exitStatus } from "../exit-status.ts";
import { paintFor } from "../format/colour.ts";
import { formatRelease } from "../format/release.ts";
import type { PassFlags } from "../pass-command.ts";

interface Flags extends Omit<PassFlags, "approve"> {
  all?: boolean;
  to?: string;
  apply?: boolean;
}

export async function run(args: string[]): Promise<number> {
  const about = "Give names up, or hand them to another owner, without changing an answer.";
  const command = newCommand("kubecast release", about, [
    "kubecast release app.example.com                    # a preview",
    "kubecast release --all --only example.org --apply   # retire a zone, and leave its records",
    "kubecast release --all --to edge-eu --apply         # rename the owner",
  ])
    .argument("[names...]", "DNS names; a balanced host takes its inner names along")
    .option("--all", "every name of this owner")
    .addOption(repeatable("--only <zone>", "only the zone with this name or id"))
    .option("--to <owner>", "the next owner; without it, the records are nobody's")
    .option("--apply", "write; without it, only preview")
    .addOption(configOption())
    .option("--json", "print the report as JSON")
    .parse(args, { from: "user" });
  const { all = false, to, only, apply, config, json } = command.opts<Flags>();
  if (all === command.args.length > 0) throw new ConfigError("give either the names to release, or --all");
  const fault = configSchema.shape.owner.safeParse(to).error?.issues[0];
  if (fault) throw new ConfigError(`--to: ${fault.message}`);

  const runtime = openRuntime(await loadConfig(config ?? defaultConfig));
  try {
    const names = all ? "all" : sortedUnique(command.args.map(normalizeName));
    const report = await runRelease(runtime, { names, to, only, dryRun: !apply });
    const paint = paintFor(process.stdout, process.env);
    await print(json ? printableJson(report) : formatRelease(report, paint, process.cwd()));
    return report.ok ? exitStatus.done : exitStatus.failed;
  } finally {
    runtime.close();
  }
}
