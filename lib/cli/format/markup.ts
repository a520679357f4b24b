import { escapeControls } from "../../util/printable.ts";

/** Only `html` makes one, so a string cannot pass for markup. */
class Markup {
  readonly #text: string;
  constructor(text: string) {
    this.#text = text;
  }
  toString(): string {
    return this.#text;
  }
}

export type { Markup };
export type Content = Markup | string | number | false | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.toString();
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === undefined || content === false) return "";
  return escapeControls(String(content)).replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
}

/** Escapes each value for text or a quoted attribute. `false` and `undefined` leave nothing. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, position) => part + render(values[position])).join(""));
}
