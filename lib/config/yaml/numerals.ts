import { type Document, Scalar, type ScalarTag, stringify, visit } from "yaml";
import { losesDigits, Numeral } from "../../util/numeral.ts";

/** Which numbers become a `Numeral`: those that a float would round, or all that it would print otherwise. */
export type Numbers = "exact" | "as typed";

/** Gives whether there was one. */
export function keepNumerals(document: Document, numbers: Numbers): boolean {
  let found = false;
  visit(document, {
    Scalar(role, node) {
      const { value, source } = node;
      if (typeof value !== "number" || source === undefined || source === String(value)) return;
      if (numbers === "exact" && !losesDigits(source, value)) return;
      node.value = role === "key" ? source : new Numeral(source, value);
      found = true;
    },
  });
  return found;
}

const numeralTag: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  identify: (value) => value instanceof Numeral,
  resolve: (text) => text,
  stringify: ({ value }) => String(value),
};

/** For the library's `Document` and `stringify`, which would take a `Numeral` for its number. */
export const withNumerals = {
  replacer: (_: unknown, value: unknown) => (value instanceof Numeral ? new Scalar(value) : value),
  customTags: [numeralTag],
};

export function toYamlText(data: unknown, options: object = {}): string {
  const { replacer, customTags } = withNumerals;
  return stringify(data, replacer, { ...options, customTags });
}
