import type { ReleaseReport, ZoneRelease } from "../../operations/release.ts";
import { printable } from "../../util/printable.ts";
import { formatMessage } from "../terminal.ts";
import type { Paint } from "./colour.ts";
import { actionLabel, counted, detail } from "./parts.ts";
import { zoneTitle } from "./report.ts";
import { changeLines } from "./zones.ts";

function warningsOf({ stillWanted, checks }: ZoneRelease, to: string | undefined): string[] {
  const remedy = to ? `take them out of it, or set its owner to ${to}` : "take them out of it";
  const wanted = `the config still wants ${stillWanted.join(", ")}; its passes fail on released names until you ${remedy}`;
  const billed = `released records use the health checks ${checks.join(", ")}. They stay while in use. After that only this owner's passes on this zone delete them; if there are none, delete them by hand, as AWS bills them`;
  return [...(stillWanted.length > 0 ? [wanted] : []), ...(checks.length > 0 ? [billed] : [])];
}

function totalsLines({ zones, dryRun, to }: ReleaseReport, paint: Paint): string[] {
  const changes = zones.flatMap((zone) => zone.changes);
  const released = changes.filter(({ action }) => action === "release").length;
  const failed = changes.length > released ? `, ${changes.length - released} failed` : "";
  const what = `${counted(released, "record set")} ${dryRun ? "to release" : "released"}${failed}`;
  const totals = paint("bold", `${dryRun ? "Preview" : "Release"}: ${what}.`);
  if (released === 0) return [totals];
  return [
    totals,
    ...(to ? [`The passes of owner ${to} will delete those that its config does not want.`] : []),
    ...(dryRun ? ["No answer changes. Add --apply to go ahead."] : []),
  ];
}

export function formatRelease(report: ReleaseReport, paint: Paint, cwd: string): string {
  const { dryRun, to } = report;
  const zones = report.zones
    .filter(({ changes, error }) => error || changes.length > 0)
    .map((zone) => [
      paint("bold", printable(zoneTitle(zone, cwd))),
      ...zone.changes.flatMap((change) => changeLines(change, dryRun, paint)),
      ...(zone.error ? [`  ${actionLabel("failed", dryRun, paint)}`, ...detail(zone.error)] : []),
      ...warningsOf(zone, to).map((message) => formatMessage("warning", message, paint)),
    ]);
  const problems = report.problems.map(({ level, source, message }) =>
    formatMessage(level, `${printable(source)}: ${message}`, paint),
  );
  const sections = [...zones, problems, totalsLines(report, paint)].filter((lines) => lines.length > 0);
  return `${sections.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
