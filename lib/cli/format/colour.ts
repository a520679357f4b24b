import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Paint = (style: Style, text: string) => string;

export const plain: Paint = (_style, text) => text;
// `paintFor` decides, since the rules of `styleText` differ between versions of Node.
export const coloured: Paint = (style, text) => styleText(style, text, { validateStream: false });

export function paintFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv = process.env): Paint {
  if (env.NO_COLOR) return plain;
  if (env.FORCE_COLOR !== undefined) return ["0", "false"].includes(env.FORCE_COLOR) ? plain : coloured;
  return stream.isTTY && env.TERM !== "dumb" ? coloured : plain;
}
