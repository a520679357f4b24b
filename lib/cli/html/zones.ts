import type { RecordChange, ZoneReport } from "../../dns/model/report.ts";
import { changedTrees, healthCheckLines, isRoutineInner } from "../format/balanced.ts";
import { plain } from "../format/colour.ts";
import { type Content, html, type Markup } from "../format/markup.ts";
import { byUrgency, counted, deletes } from "../format/parts.ts";
import { zoneTitle } from "../format/report.ts";
import { settings } from "../format/zones.ts";
import { balancedHosts } from "./balanced.ts";
import { badge, folded, message, paged } from "./parts.ts";

const shortList = 6;

/** Values that are not in `others` are marked, and come first. */
function valueList(values: string[], others: string[], mark: (value: string) => Markup): Markup {
  const staying = new Set(others);
  const items = [
    ...values.filter((value) => !staying.has(value)).map(mark),
    ...values.filter((value) => staying.has(value)).map((value) => html`<span>${value}</span>`),
  ];
  return html`<div class="list">${abridged(items)}</div>`;
}

function abridged(items: Markup[]): Content {
  const rest = items.slice(shortList);
  return [items.slice(0, shortList), rest.length > 0 && folded(`${rest.length} more`, rest)];
}

function valuesView({ action, before, after }: RecordChange): Content {
  const [old, next] = [before?.values ?? [], after?.values ?? []];
  const leaving = (others: string[]) => valueList(old, others, (value) => html`<del>${value}</del>`);
  const coming = (others: string[]) => valueList(next, others, (value) => html`<ins>${value}</ins>`);
  if (!before) return coming(action === "create" ? [] : next);
  if (!after) return leaving(deletes(action) ? [] : old);
  if (old.join("\n") === next.join("\n")) return coming(old);
  return [leaving(next), html`<span class="arrow">→</span>`, coming(old)];
}

function changeRow(change: RecordChange, dryRun: boolean): Markup {
  const { action, name, type, sources, reason } = change;
  const from = abridged(sources.map((source) => html`<span>from ${source}</span>`));
  return html`<div class="change"><div>${badge(action, dryRun)}</div>
<div><b class="name">${name}</b> <small>${type}${settings(change)}</small><div class="list sources">${from}</div></div>
<div><div class="values">${valuesView(change)}</div>${message(reason)}</div></div>\n`;
}

export function zoneSection(zone: ZoneReport, dryRun: boolean, cwd: string): Markup {
  const rows = (changes: RecordChange[]) =>
    paged(byUrgency(changes), 50, (page) => page.map((change) => changeRow(change, dryRun)));
  const trees = paged(changedTrees(zone), 10, (page) =>
    page.map(({ name, changes }) =>
      folded(`${counted(changes.length, "change")} to inner records of ${name}`, rows(changes)),
    ),
  );
  // The hold's own notice gives the reason, once for all of them.
  const awaits = ({ action, reason }: RecordChange) => action === "held" && reason === zone.held?.reason;
  const own = zone.changes.filter((change) => !isRoutineInner(zone.name, change));
  const awaiting = own.filter(awaits).map((change) => ({ ...change, reason: undefined }));
  const notes = [
    ...healthCheckLines(zone, dryRun, plain).map((line) => line.trim()),
    ...(zone.error ? [] : [`${counted(zone.unchanged, "record set")} unchanged`]),
  ];
  return html`<section><h2>${zoneTitle(zone, cwd)}</h2><div class="card">
${zone.created && html`<div class="file"><p>${badge("create", dryRun)} the hosted zone</p></div>`}
${zone.error && html`<div class="file">${badge("failed", dryRun)}${message(zone.error)}</div>`}
${rows(own.filter((change) => !awaits(change)))}${trees}
${awaiting.length > 0 && folded(`${counted(awaiting.length, "record set")} held for approval`, rows(awaiting))}
${notes.map((note) => html`<p class="note">${note}</p>`)}</div>
${balancedHosts(zone.balanced ?? [])}</section>\n`;
}
