const maxStringLength = 255;

function escapeByte(byte: number): string {
  if (byte < 0x20 || byte > 0x7e) return `\\${byte.toString(8).padStart(3, "0")}`;
  const character = String.fromCharCode(byte);
  return character === '"' || character === "\\" ? `\\${character}` : character;
}

/** Any text as one TXT value: quoted strings of at most 255 characters, escapes included. */
export function quoteTxt(text: string): string {
  const strings: string[] = [];
  let current = "";
  for (const byte of Buffer.from(text)) {
    const escaped = escapeByte(byte);
    if (current.length + escaped.length > maxStringLength) {
      strings.push(current);
      current = "";
    }
    current += escaped;
  }
  return [...strings, current].map((string) => `"${string}"`).join(" ");
}

/** The text that a TXT value's strings spell together. */
export function unquoteTxt(value: string): string {
  const joined = Array.from(value.matchAll(/"((?:[^"\\]|\\.)*)"/gs), (match) => match[1]).join("");
  if (!joined.includes("\\")) return joined;
  const bytes = joined.replace(/\\([0-3][0-7]{2}|.)/gs, (_, escaped: string) =>
    escaped.length === 3 ? String.fromCharCode(Number.parseInt(escaped, 8)) : escaped,
  );
  return Buffer.from(bytes, "latin1").toString();
}
