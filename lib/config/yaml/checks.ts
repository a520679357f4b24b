import { type Document, isNode, isScalar, type Node, visit } from "yaml";

const maxAliases = 20_000;
/** Of the text that aliases stand for, were each written out. */
const maxAliasedMebibytes = 4;

/** In place of the library's own checks, which take quadratic time and count copies whatever their size. */
export function checkKeysAndAliases(document: Document, fail: (node: Node, problem: string) => never): void {
  const anchors = new Map<string, Node>();
  const aliasedInside = new Map<unknown, number>();
  let aliases = 0;
  let aliased = 0;
  const noteAnchor = (node: Node) => {
    if (node.anchor) anchors.set(node.anchor, node);
  };
  visit(document, {
    Value: (_, node) => noteAnchor(node),
    Map(_, map) {
      noteAnchor(map);
      const seen = new Set<string>();
      for (const { key } of map.items) {
        if (!isScalar(key) || typeof key.value === "symbol") continue;
        if (seen.has(String(key.value))) fail(key, "this key appears twice in its mapping; remove one");
        seen.add(String(key.value));
      }
    },
    Alias(_, alias, ancestors) {
      const target = anchors.get(alias.source);
      if (!isNode(target)) fail(alias, "this alias has no anchor before it; quote text that starts with *");
      if (ancestors.includes(target)) fail(alias, "this alias is inside the value that it names");
      if (++aliases > maxAliases)
        fail(alias, `more than ${maxAliases} aliases in one document; write some values out`);
      const [start = 0, end = 0] = target.range ?? [];
      const length = end - start + (aliasedInside.get(target) ?? 0);
      aliased += length;
      if (aliased > maxAliasedMebibytes * 2 ** 20)
        fail(alias, `the aliases stand for more than ${maxAliasedMebibytes} MiB of text; repeat less`);
      for (const outer of ancestors) {
        if (isNode(outer) && outer.anchor) aliasedInside.set(outer, (aliasedInside.get(outer) ?? 0) + length);
      }
    },
  });
}
