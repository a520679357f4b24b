import type { Run } from "../../run.ts";
import { Traced, untraced } from "../../traced.ts";
import type { Functions, Result } from "../values.ts";
import { joinWithin } from "./text.ts";

/** `${NAME}`, a shell's one-character `$1` or `$?`, `$NAME`, an unclosed `${`, or plain text. */
const piece = /\$(?:\{([^}]*)\}|([*#$@!?\d-]|\w+)|\{)|(\$|[^$]+)/g;
const unbracedPiece = /\$(?:()([*#$@!?\d-]|\w+)|\{)|(\$|[^$]+)/g;

function expandenv(run: Run, text: string): Result {
  // Past the last brace, no `${` need search for its end.
  const closed = text.lastIndexOf("}") + 1;
  const pieces = [...text.slice(0, closed).matchAll(piece), ...text.slice(closed).matchAll(unbracedPiece)];
  let unset: Traced<string> | undefined;
  const expanded = joinWithin(pieces, "", ([, braced, bare, plain]) => {
    const name = braced || bare;
    const value = plain ?? (name ? run.env(name, "") : "");
    if (value instanceof Traced) unset ??= value;
    return untraced(value);
  });
  return unset?.with(expanded) ?? expanded;
}

export const environmentFunctions: Functions = {
  env: { parameters: ["string"], call: (run, name: string) => run.env(name, "") },
  expandenv: { parameters: ["string"], call: expandenv },
};
