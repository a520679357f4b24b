// A cluster's pool members as they are stored. Labels are most of a node, and most of them are the same on every
// node, so a row holds only those that differ from the first node's.
import { compareText } from "../../util/collections.ts";
import type { PoolNode } from "../types.ts";

type Labels = PoolNode["labels"];
/** A null label is one that the node lacks. */
type Row = [name: string, ips: string[], zone: string, labels: Record<string, string | null>];

interface Members {
  labels: Labels;
  nodes: Row[];
}

/** A watch hands out the same nodes pass after pass. */
const knownRows = new WeakMap<PoolNode, { common: string; row: string }>();

export function encodeMembers(nodes: readonly PoolNode[]): string {
  const labels = nodes[0]?.labels ?? {};
  const common = JSON.stringify(labels);
  const keys = Object.keys(labels);
  const rows = nodes.map((node) => {
    const known = knownRows.get(node);
    if (known?.common === common) return known.row;
    const row = JSON.stringify(rowOf(node, labels, keys));
    knownRows.set(node, { common, row });
    return row;
  });
  return `{"labels":${common},"nodes":[${rows.join(",")}]}`;
}

function rowOf({ name, ips, zone, labels }: PoolNode, common: Labels, commonKeys: readonly string[]): Row {
  const own: Row[3] = {};
  for (const key in labels) if (labels[key] !== common[key]) own[key] = labels[key] ?? null;
  for (const key of commonKeys) if (!Object.hasOwn(labels, key)) own[key] = null;
  return [name, ips, zone, own];
}

const decoded = new WeakMap<Members, PoolNode[]>();

export function decodeMembers(content: unknown, cluster: string): PoolNode[] {
  const members = content as Members;
  const nodes =
    decoded.get(members) ??
    members.nodes.map(([name, ips, zone, own]) => {
      const pairs = Object.entries({ ...members.labels, ...own })
        .filter((pair): pair is [string, string] => pair[1] !== null)
        // The API's own order, which a template that lists labels has published.
        .sort(([a], [b]) => compareText(a, b));
      return { name, ip: ips[0] ?? "", ips, zone, labels: Object.fromEntries(pairs), cluster };
    });
  decoded.set(members, nodes);
  return nodes;
}
