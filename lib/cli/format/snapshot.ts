import { Document, Scalar, visit } from "yaml";
import { type Coverage, coverageField } from "../../cluster/snapshot/coverage.ts";
import type { KubeObject } from "../../cluster/types.ts";
import { withNumerals } from "../../config/yaml/numerals.ts";
import { escapeControls, hasControls, printableJson } from "../../util/printable.ts";

function yamlOf(data: object): string {
  const { replacer, customTags } = withNumerals;
  // kubectl reads YAML 1.1, where a bare `on` or `1_000` is no string.
  const document = new Document(data, replacer, {
    compat: "yaml-1.1",
    aliasDuplicateObjects: false,
    customTags,
  });
  visit(document, {
    Scalar(_key, node) {
      const { value } = node;
      if (typeof value !== "string") return;
      // Only double quotes take escapes, and only they keep blank space and `<<` exactly.
      if (hasControls(value) || /^\s|^<<$/.test(value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return escapeControls(document.toString({ lineWidth: 0, indentSeq: false, doubleQuotedAsJSON: true }));
}

/** A `v1` List, an object at a time. `kind` comes last, so that a file cut short is refused when read. */
export function* snapshotText(
  items: readonly KubeObject[],
  coverage: Coverage,
  format: "yaml" | "json",
): Generator<string> {
  if (format === "yaml") {
    yield `apiVersion: v1\n${yamlOf({ [coverageField]: coverage })}items:${items.length === 0 ? " []" : ""}\n`;
    for (const item of items) yield yamlOf([item]);
    yield "kind: List\n";
    return;
  }
  yield `${printableJson({ apiVersion: "v1", [coverageField]: coverage }).replace(/\n}\n$/, "")},\n  "items": [`;
  for (const [index, item] of items.entries()) {
    yield `${index > 0 ? "," : ""}${`\n${printableJson(item).trimEnd()}`.replaceAll("\n", "\n    ")}`;
  }
  yield '\n  ],\n  "kind": "List"\n}\n';
}
