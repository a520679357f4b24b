import { configSchema } from "../../config/schema/config.ts";
import { normalizeName } from "../../dns/model/names.ts";
import { type ReleaseReport, runRelease, type ZoneRelease } from "../../operations/release.ts";
import { withRuntime } from "../../operations/with-runtime.ts";
import { sortedUnique } from "../../util/collections.ts";
import { ConfigError } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { printable, printableJson } from "../../util/printable.ts";
import { configOption, newCommand, type ReportFlags, repeatable } from "../arguments.ts";
import { configWithStore } from "../chosen-store.ts";
import { type Paint, paintFor } from "../format/colour.ts";
import {
  actionLabel,
  counted,
  detail,
  formatMessage,
  joinSections,
  problemLines,
  titled,
} from "../format/parts.ts";
import { zoneTitle } from "../format/report.ts";
import { changeLines } from "../format/zones.ts";
import { statusOf } from "../terminal.ts";

interface Flags extends ReportFlags {
  all?: boolean;
  output?: string[];
  to?: string;
  apply?: boolean;
}

export async function run(args: string[]): Promise<number> {
  const about = "Give names or outputs up, or hand them to another owner, without changing an answer.";
  const command = newCommand("kubecast release", about, [
    "kubecast release app.example.com                    # a preview",
    "kubecast release --all --only example.org --apply   # retire a zone, and leave its records",
    "kubecast release --all --to edge-eu --apply         # rename the owner",
  ])
    .argument("[names...]", "DNS names; a balanced host takes its inner names along")
    .option("--all", "every name of this owner, and without --only its outputs too")
    .addOption(
      repeatable(
        "--output <key>",
        "an output; if the config no longer has it, pull warns that it is retired",
      ),
    )
    .addOption(repeatable("--only <zone>", "only the zone with this name or id"))
    .option("--to <owner>", "the next owner; without it, the records are nobody's")
    .option("--apply", "write; without it, only preview")
    .addOption(configOption())
    .option("--json", "print the report as JSON")
    .parse(args, { from: "user" });
  const { all = false, output: outputs, to, only, apply, config, json } = command.opts<Flags>();
  if (all ? command.args.length > 0 : command.args.length === 0 && !outputs)
    throw new ConfigError("give either the names to release, or --all");
  const fault = configSchema.shape.owner.safeParse(to).error?.issues[0];
  if (fault) throw new ConfigError(`--to: ${fault.message}`);

  const names = all ? "all" : sortedUnique(command.args.map(normalizeName));
  const report = await withRuntime(await configWithStore(config), (runtime) =>
    runRelease(runtime, { names, outputs, to, only, dryRun: !apply }),
  );
  await print(json ? printableJson(report) : formatRelease(report, paintFor(process.stdout), process.cwd()));
  return statusOf(report.ok);
}

function warningsOf({ stillWanted, checks }: ZoneRelease, to: string | undefined): string[] {
  const remedy = to ? `take them out of it, or set its owner to ${to}` : "take them out of it";
  const wanted = `the config still wants ${stillWanted.join(", ")}; its passes fail on released names until you ${remedy}`;
  const billed = `released records use the health checks ${checks.join(", ")}. They stay while in use. After that only this owner's passes on this zone delete them; if there are none, delete them by hand, as AWS bills them`;
  return [...(stillWanted.length > 0 ? [wanted] : []), ...(checks.length > 0 ? [billed] : [])];
}

function totalsLines({ zones, outputs = [], dryRun, to }: ReleaseReport, paint: Paint): string[] {
  const changes = zones.flatMap((zone) => zone.changes);
  const released = changes.filter(({ action }) => action === "release").length;
  const failed = changes.length > released ? `, ${changes.length - released} failed` : "";
  const files = outputs.length > 0 ? ` and ${counted(outputs.length, "output")}` : "";
  const what = `${counted(released, "record set")}${files} ${dryRun ? "to release" : "released"}${failed}`;
  const totals = paint("bold", `${dryRun ? "Preview" : "Release"}: ${what}.`);
  if (released + outputs.length === 0) return [totals];
  return [
    totals,
    ...(to && released > 0
      ? [`The passes of owner ${to} will delete those that its config does not want.`]
      : []),
    ...(dryRun ? ["No answer changes. Add --apply to go ahead."] : []),
  ];
}

function formatRelease(report: ReleaseReport, paint: Paint, cwd: string): string {
  const { dryRun, to } = report;
  const zones = report.zones
    .filter(({ changes, error }) => error || changes.length > 0)
    .map((zone) => [
      paint("bold", printable(zoneTitle(zone, cwd))),
      ...zone.changes.flatMap((change) => changeLines(change, dryRun, paint)),
      ...(zone.error ? [`  ${actionLabel("failed", dryRun, paint)}`, ...detail(zone.error)] : []),
      ...warningsOf(zone, to).map((message) => formatMessage("warning", message, paint)),
    ]);
  const outputs = (report.outputs ?? []).map(
    (key) => `  ${actionLabel("release", dryRun, paint)} ${printable(key)}`,
  );
  return joinSections([
    titled("Outputs", outputs, paint),
    ...zones,
    problemLines(report.problems, paint),
    totalsLines(report, paint),
  ]);
}
