import type { RecordChange, RecordView, ZoneReport } from "../../dns/model/report.ts";
import { printable } from "../../util/printable.ts";
import { balancedLines, healthCheckLines, isRoutineInner } from "./balanced.ts";
import type { Paint } from "./colour.ts";
import { actionLabel, counted, deletes, detail } from "./parts.ts";

/** Past this many, a list that is only context is cut short. */
const shortList = 6;

function listed(values: string[]): string {
  return values.map(printable).join(", ");
}

function abridged(values: string[]): string {
  if (values.length <= shortList) return listed(values);
  return `${listed(values.slice(0, shortList))} and ${values.length - shortList} more`;
}

function without(values: string[], others: string[]): string[] {
  const excluded = new Set(others);
  return values.filter((value) => !excluded.has(value));
}

function valueChange(before: string[], after: string[], paint: Paint): string[] {
  const left = without(before, after);
  const came = without(after, before);
  if (left.length + came.length === 0) return [abridged(after)];
  if (Math.max(before.length, after.length) <= shortList) {
    return [`${paint("red", listed(before))} → ${paint("green", listed(after))}`];
  }
  return [
    `${before.length} → ${counted(after.length, "value")}`,
    ...(left.length > 0 ? [paint("red", `- ${listed(left)}`)] : []),
    ...(came.length > 0 ? [paint("green", `+ ${listed(came)}`)] : []),
  ];
}

function valueLines({ action, before, after }: RecordChange, paint: Paint): string[] {
  if (before && after) return valueChange(before.values, after.values, paint);
  const values = (after ?? before)?.values;
  if (!values) return [];
  if (action === "create") return [paint("green", listed(values))];
  return [deletes(action) ? paint("red", listed(values)) : abridged(values)];
}

export function settings({ before, after, setIdentifier }: RecordChange): string {
  const setting = (prefix: string, field: keyof Omit<RecordView, "values">) => {
    const states = [before, after].flatMap((view) => (view ? [view[field]] : []));
    if (states.every((state) => state === undefined)) return [];
    return [prefix + [...new Set(states)].map((state) => state ?? "none").join(" → ")];
  };
  const parts = [
    ...(setIdentifier ? [`set ${setIdentifier}`] : []),
    ...setting("ttl ", "ttl"),
    ...setting("", "routing"),
  ];
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}

export function changeLines(change: RecordChange, dryRun: boolean, paint: Paint): string[] {
  const title = printable(`${change.name} ${change.type}${settings(change)}`);
  const sources = change.sources.length > 0 ? paint("dim", ` from ${abridged(change.sources)}`) : "";
  return [
    `  ${actionLabel(change.action, dryRun, paint)} ${title}${sources}`,
    ...valueLines(change, paint).map((line) => `      ${line}`),
    ...detail(change.reason),
  ];
}

/** `syncCommand` is the command line that `--approve DIGEST` is added to. */
export function zoneLines(zone: ZoneReport, dryRun: boolean, syncCommand: string, paint: Paint): string[] {
  const lines = [
    ...(zone.created ? [`  ${actionLabel("create", dryRun, paint)} the hosted zone`] : []),
    ...zone.changes
      .filter((change) => !isRoutineInner(zone.name, change))
      .flatMap((change) => changeLines(change, dryRun, paint)),
    ...balancedLines(zone, dryRun, paint),
    ...healthCheckLines(zone, dryRun, paint),
  ];
  if (zone.error) lines.push(`  ${actionLabel("failed", dryRun, paint)}`, ...detail(zone.error));
  return [...lines, ...holdLines(zone, syncCommand, paint)];
}

export function holdLines({ held }: ZoneReport, syncCommand: string, paint: Paint): string[] {
  if (!held) return [];
  const { names, reason, digest } = held;
  return [
    `  ${paint("yellow", `Deleting ${counted(names.length, "name")} needs approval:`)} ${printable(reason)}`,
    `      ${paint("bold", printable(`${syncCommand} --approve ${digest}`))}`,
  ];
}
