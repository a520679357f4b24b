import { type Document, isScalar, visit } from "yaml";
import { dataOf, parseYamlSource, YamlError, type YamlSource } from "../config/yaml/parse.ts";
import type { Placeholders } from "./placeholders.ts";

export function parseData(text: string, placeholders: Placeholders): unknown {
  try {
    const source = parseYamlSource(text, "result");
    const documents = source.documents
      .map((document) => dataOf(filled(document, source, placeholders), source))
      .filter((data) => data !== null);
    return documents.length === 1 ? documents[0] : documents.flat();
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    // The user never sees the rendered text, so a position in it would mean little alone.
    const number = Number(error.position.split(":")[1]);
    const line = placeholders
      .mask(text.split("\n", number)[number - 1] ?? "")
      .trim()
      .slice(0, 500);
    const problem = error.message.slice(`${error.position}: `.length);
    throw new Error(placeholders.mask(problem) + (line && `, in the rendered line: ${line}`));
  }
}

/** Works on the syntax tree, since only that tells `{{port}}` from `"{{port}}"`. */
function filled(document: Document.Parsed, source: YamlSource, placeholders: Placeholders): Document.Parsed {
  visit(document, {
    Pair(_, { key }) {
      if (isScalar(key) && !placeholders.occurIn(String(key.value))) return;
      const [offset = 0] = (key as { range?: number[] } | null)?.range ?? [];
      throw new YamlError(source.positionOf(offset), "a key must be written out in the template");
    },
    Scalar(_, node) {
      if (typeof node.value !== "string") return;
      node.value = placeholders.fill(node.value, node.type === "PLAIN" && !node.tag);
    },
  });
  return document;
}
