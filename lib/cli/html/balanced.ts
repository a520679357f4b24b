import type { BalancedHost } from "../../dns/model/report.ts";
import { groupBy } from "../../util/collections.ts";
import { type Content, html, type Markup } from "../format/markup.ts";
import { counted } from "../format/parts.ts";
import { folded, paged, type Tone } from "./parts.ts";

type Cluster = BalancedHost["clusters"][number];
type Health = Cluster["targets"][number]["health"];

/** Each has a sign and words, so that colour is never the only cue. */
const healths: Record<Health, [tone: Tone, label: string]> = {
  unhealthy: ["bad", "✕ unhealthy"],
  healthy: ["good", "✓ healthy"],
  route53: ["info", "◆ checked by Route 53"],
  unchecked: ["quiet", "○ unchecked"],
};

const groupHeight = 30;
const clusterHeight = 44;
const lineHeight = 18;

/** SVG text does not wrap. The list under the drawing has each name in full. */
function clipped(text: string): string {
  const characters = [...text];
  return characters.length > 24 ? `${characters.slice(0, 23).join("")}…` : text;
}

function clusterBranch({ cluster, group, weight, share, targets }: Cluster, trunk: number, top: number) {
  const tallies = [...groupBy(targets, ({ health }) => health)];
  const percent = share > 0 && share < 0.005 ? "<1" : Math.round(share * 100);
  const figure = group ? `${percent}%` : weight === 0 ? "drained" : "left out";
  // Widths in percent fit any screen, and the text keeps its size.
  const drawing = html`<path class="${group ? "branch" : "branch off"}" d="M30 ${trunk}V${top + 8}q0 6 6 6h10"/>
<text x="52" y="${top + 18}"><tspan class="strong">${figure}</tspan> ${clipped(cluster)}</text>
<rect class="${group ? "track" : "track off"}" x="52" y="${top + 25}" width="78%" height="8" rx="4"/>
${group && html`<rect class="share" x="52" y="${top + 25}" width="${(share * 78).toFixed(2)}%" height="8" rx="4"/>`}
${tallies.map(([health, own], line) => {
  const [tone, label] = healths[health];
  return html`<text class="health ${tone}" x="52" y="${top + 49 + line * lineHeight}">${label}: ${own.length} of ${targets.length}</text>`;
})}`;
  return { drawing, height: clusterHeight + tallies.length * lineHeight };
}

function groupLabel(group: string | undefined, { defaultGroup }: BalancedHost): string {
  if (group === undefined) return "No traffic";
  if (group === "any") return "All clients";
  return clipped(group) + (group === defaultGroup ? " (default)" : "");
}

/** A tree from the host through its groups to their clusters. */
function treeDrawing(host: BalancedHost): Markup {
  const groups = [...groupBy(host.clusters, ({ group }) => group)];
  const shapes: Markup[] = [];
  let top = 6;
  let fork = 0;
  for (const [group, clusters] of groups.toSorted(([a], [b]) => Number(!a) - Number(!b))) {
    const middle = top + groupHeight / 2;
    shapes.push(html`<path class="${group ? "branch" : "branch off"}" d="M8 ${fork}V${middle - 6}q0 6 6 6h11"/>
<circle class="${group ? "share" : "track off"}" cx="30" cy="${middle}" r="5"/>
<text class="strong" x="42" y="${middle + 5}">${groupLabel(group, host)}</text>`);
    top += groupHeight;
    fork = middle - 6;
    let trunk = middle + 6;
    for (const cluster of clusters) {
      const { drawing, height } = clusterBranch(cluster, trunk, top);
      shapes.push(drawing);
      trunk = top + 8;
      top += height;
    }
  }
  return html`<svg width="100%" height="${top}" role="group" aria-label="Shares and health of ${host.host}">${shapes}</svg>`;
}

function targetList({ cluster, weight, targets }: Cluster): Markup {
  return html`<div class="list targets"><b>${cluster}, weight ${weight}</b>${targets.map(
    ({ target, health }) => {
      const [tone, label] = healths[health];
      return html`<span><code>${target}</code> <small class="${tone}">${label}</small></span>`;
    },
  )}</div>`;
}

function hostCard(host: BalancedHost): Markup {
  const targets = host.clusters.flatMap((cluster) => cluster.targets);
  return html`<figure class="card"><figcaption><b class="name">${host.host}</b> <small>${host.routing} routing</small></figcaption>
<div class="drawing">${treeDrawing(host)}</div>${folded(counted(targets.length, "target"), host.clusters.map(targetList))}</figure>\n`;
}

function isUnwell({ clusters }: BalancedHost): boolean {
  return clusters.some(({ targets }) => targets.some(({ health }) => health === "unhealthy"));
}

export function balancedHosts(hosts: BalancedHost[]): Content {
  if (hosts.length === 0) return undefined;
  const unwellFirst = hosts.toSorted((a, b) => Number(isUnwell(b)) - Number(isUnwell(a)));
  return html`<h3>Balanced hosts</h3>${paged(unwellFirst, 12, (page) => html`<div class="hosts">${page.map(hostCard)}</div>`)}`;
}
