import { toExactJson } from "./numeral.ts";

/** What a terminal acts on, or what reorders or breaks a line: C0, DEL, C1 and bidi controls. */
const controls = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

export function hasControls(text: string): boolean {
  return text.search(controls) >= 0;
}

/** Keeps tabs and newlines. The escapes mean the same inside a JSON or double-quoted YAML string. */
export function escapeControls(text: string): string {
  return text.replace(controls, (control) =>
    control === "\r" ? "\\r" : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Text that stays on one line, so that it cannot pass for a line of ours. */
export function printable(text: string): string {
  return escapeControls(text).replaceAll("\n", "\\n");
}

export function printableLines(text: string): string[] {
  return escapeControls(text).split("\n");
}

export function printableJson(data: unknown): string {
  return `${escapeControls(toExactJson(data, 2))}\n`;
}
