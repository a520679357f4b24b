import { createHash } from "node:crypto";
import type { Report } from "../../pass/report.ts";
import { isStale, type Status } from "../../status/stored.ts";
import { type Content, html } from "../format/markup.ts";
import { counted } from "../format/parts.ts";
import { verdict } from "../format/report.ts";
import { age } from "../format/status.ts";
import { message, moment, notice, type Tone } from "./parts.ts";
import { headline, type PageContext, reportView, toneOf } from "./report-view.ts";
import { style } from "./style.ts";

function page(title: string, body: Content): string {
  const styleHash = createHash("sha256").update(String(style)).digest("base64");
  return String(html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title><style>${style}</style></head>
<body><main>${body}</main></body></html>\n`);
}

export function planPage(report: Report, context: PageContext): string {
  const subtitle = `kubecast plan, ${moment(report.startedAt)}. Nothing was changed.`;
  return page(`kubecast plan: ${verdict(report)}`, [
    headline(toneOf(report), verdict(report), subtitle),
    reportView(report, context),
  ]);
}

function statusView(status: Status, now: Date, context: PageContext) {
  const { function: name, at, report, error, omitted, unsentNotices } = status;
  const stale = isStale(status, now);
  const own = error !== undefined ? "bad" : report ? toneOf(report) : "good";
  const tone: Tone = own === "good" && stale ? "warn" : own;
  const outcome = report ? verdict(report) : error === undefined ? "Done" : "Failed";
  const view = [
    headline(
      tone,
      `${name}: ${outcome}`,
      `Reported ${age(now.getTime() - Date.parse(at))}, at ${moment(at)}`,
    ),
    stale &&
      notice("warn", "A newer report is overdue", message("Check the function's schedule and its log.")),
    error !== undefined && notice("bad", "Error", message(error)),
    !!unsentNotices &&
      notice(
        "warn",
        `${counted(unsentNotices, "notice")} not sent yet`,
        message("The function's log says why."),
      ),
    !!omitted &&
      notice("info", `Not shown, for lack of room: ${omitted} more`, message("kubecast plan lists them.")),
    report && reportView(report, context),
  ];
  return { name, tone, view };
}

export function statusPage(statuses: Status[], now: Date, syncCommand = "kubecast sync"): string {
  const views = statuses.map((status) => statusView(status, now, { cwd: process.cwd(), syncCommand }));
  const unwell = views.filter(({ tone }) => tone !== "good");
  const names = unwell.map(({ name }) => name).join(", ");
  const [tone, title]: [Tone, string] =
    unwell.length > 0
      ? [unwell.some((each) => each.tone === "bad") ? "bad" : "warn", `Needs attention: ${names}`]
      : views.length > 0
        ? ["good", "All is well"]
        : ["warn", "No function has reported yet"];
  return page(`kubecast status: ${title}`, [
    headline(tone, title, `kubecast status, ${moment(now.toISOString())}`),
    views.map(({ view }) => html`<article>${view}</article>\n`),
  ]);
}
