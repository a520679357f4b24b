import { plain } from "../format/colour.ts";
import { type Content, html, type Markup } from "../format/markup.ts";
import { type Action, actionLabel } from "../format/parts.ts";

export type Tone = "good" | "warn" | "bad" | "info" | "quiet";

const tones: Record<Action, Tone> = {
  failed: "bad",
  held: "warn",
  delete: "bad",
  release: "info",
  update: "info",
  create: "good",
  skip: "quiet",
  "delete-later": "bad",
  unchanged: "quiet",
};

export function badge(action: Action, dryRun: boolean): Markup {
  return html`<span class="badge ${tones[action]}">${actionLabel(action, dryRun, plain)}</span>`;
}

export function notice(tone: Tone, title: string, body: Content): Markup {
  return html`<div class="notice ${tone}"><strong>${title}</strong>${body}</div>\n`;
}

export function message(text: string | undefined): Content {
  return text && html`<p class="message">${text.trimEnd()}</p>`;
}

export function folded(summary: Content, body: Content): Markup {
  return html`<details class="more"><summary>${summary}</summary>${body}</details>\n`;
}

/** Shows the first items and folds the rest, in pages. A browser lays out nothing that is folded. */
export function paged<Item>(items: readonly Item[], shown: number, draw: (page: Item[]) => Content): Content {
  const pages = [draw(items.slice(0, shown))];
  for (let start = shown; start < items.length; start += shown * 10) {
    const page = items.slice(start, start + shown * 10);
    pages.push(folded(`${start + 1} to ${start + page.length} of ${items.length}`, draw(page)));
  }
  return pages;
}

export function moment(iso: string): string {
  return iso.replace(/^(\S+)T(\d\d:\d\d:\d\d)(\.\d+)?Z$/, "$1 $2 UTC");
}
