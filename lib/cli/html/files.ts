import type { OutputReport, Report } from "../../pass/report.ts";
import { hunkLines } from "../format/outputs.ts";
import { counted } from "../format/parts.ts";
import { place } from "../format/report.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { badge, byUrgency, folded, message, moment, paged } from "./parts.ts";

const longDiff = 60;

function diffLine(line: string): Markup {
  if (line.startsWith("+")) return html`<ins>${line}</ins>`;
  if (line.startsWith("-")) return html`<del>${line}</del>`;
  return html`<span class="${line.startsWith("@") ? "hunk" : "same"}">${line}</span>`;
}

function diffView(diff: string): Markup {
  const lines = hunkLines(diff);
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  const view = html`<pre class="diff" tabindex="0"><code>${lines.map(diffLine)}</code></pre>`;
  if (lines.length <= longDiff) return view;
  return folded(`${counted(count("+"), "line")} added, ${count("-")} removed`, view);
}

function fileView({ action, key, bytes, reason, diff, pinned }: OutputReport, dryRun: boolean): Markup {
  return html`<div class="file"><p>${badge(action, dryRun)} <b class="name">${key}</b>
${bytes !== undefined && html`<small>${bytes} B</small>`}</p>
${message(pinned && `Pinned to version ${pinned.version} since ${moment(pinned.since)}.`)}
${message(reason)}${diff && diffView(diff)}</div>\n`;
}

export function filesSection({ outputs, store, dryRun }: Report, cwd: string): Content {
  if (outputs.length === 0) return undefined;
  const isQuiet = ({ action, reason, pinned }: OutputReport) => action === "unchanged" && !reason && !pinned;
  const quiet = outputs.filter(isQuiet);
  const draw = (page: OutputReport[]) => page.map((output) => fileView(output, dryRun));
  return html`<section><h2>Files in ${place(store, cwd)}</h2><div class="card">
${paged(byUrgency(outputs.filter((output) => !isQuiet(output))), 20, draw)}
${quiet.length > 0 && folded(counted(quiet.length, "unchanged file"), draw(quiet))}</div></section>\n`;
}
