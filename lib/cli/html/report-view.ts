import type { Report } from "../../pass/report.ts";
import { counted } from "../format/parts.ts";
import { type ReportContext, totalCounts, unreadLine } from "../format/report.ts";
import { filesSection } from "./files.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { folded, message, moment, notice, paged, type Tone } from "./parts.ts";
import { zoneSection } from "./zones.ts";

export type PageContext = Omit<ReportContext, "paint">;

export function toneOf(report: Report): Tone {
  if (report.totals.failed > 0) return "bad";
  return !report.ok || report.paused ? "warn" : "good";
}

function holds({ zones }: Report, syncCommand: string): Content {
  return zones.map(
    ({ name, held }) =>
      held &&
      notice("warn", `Deleting ${counted(held.names.length, "name")} in ${name} needs approval`, [
        message(held.reason),
        html`<pre class="command">${syncCommand} --approve ${held.digest}</pre>`,
        folded(
          "The names",
          html`<div class="list">${held.names.map((each) => html`<code>${each}</code>`)}</div>`,
        ),
      ]),
  );
}

function notices(report: Report, syncCommand: string): Content {
  const { paused, unread = [], problems } = report;
  return [
    paused && notice("warn", `Writes are paused since ${moment(paused.since)}`, message(paused.reason)),
    holds(report, syncCommand),
    unread.map((cluster) => notice("warn", unreadLine(cluster), message(cluster.reason))),
    paged(
      problems.toSorted((a, b) => Number(b.level === "error") - Number(a.level === "error")),
      8,
      (page) =>
        page.map(({ level, source, message: text }) =>
          level === "error"
            ? notice("bad", `Error in ${source}`, message(text))
            : notice("warn", `Warning about ${source}`, message(text)),
        ),
    ),
  ];
}

function poolsSection({ pools }: Report): Content {
  if (pools.length === 0) return undefined;
  const rows = pools.map(
    ({ name, nodes, addresses }) =>
      html`<tr><td class="name">${name}</td><td>${nodes}</td><td>${addresses}</td></tr>`,
  );
  return html`<section><h2>Pools</h2><div class="card"><table>
<tr><th>Pool</th><th>Nodes</th><th>Addresses</th></tr>${rows}</table></div></section>`;
}

export function headline(tone: Tone, title: string, subtitle: string): Markup {
  const sign = tone === "good" ? "✓" : tone === "bad" ? "✕" : "!";
  return html`<header><span class="sign ${tone}" aria-hidden="true">${sign}</span><div><h1>${title}</h1><p>${subtitle}</p></div></header>\n`;
}

function totalTone(what: string): Tone | undefined {
  if (/failed|delete/.test(what)) return "bad";
  return /held|warning/.test(what) ? "warn" : undefined;
}

/** The totals, what needs a person, and then the detail. */
export function reportView(report: Report, { cwd, syncCommand }: PageContext): Markup {
  const totals = totalCounts(report).map(
    ([count, what]) => html`<li class="${totalTone(what)}"><b>${count}</b> ${what}</li>`,
  );
  return html`<ul class="totals">${totals}</ul>
${notices(report, syncCommand)}${filesSection(report, cwd)}
${report.zones.map((zone) => zoneSection(zone, report.dryRun, cwd))}${poolsSection(report)}`;
}
