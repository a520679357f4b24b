import type { UserHelpers } from "../engine.ts";
import { weights } from "../limits.ts";
import { arithmeticHelpers } from "./arithmetic.ts";
import { encodingHelpers } from "./encoding.ts";
import { environmentHelpers } from "./environment.ts";
import { type Helper, many, pure } from "./helper.ts";
import { listHelpers } from "./lists.ts";
import { logicHelpers } from "./logic.ts";
import { networkHelpers } from "./network.ts";
import { objectHelpers } from "./objects.ts";
import { queryHelpers } from "./queries.ts";
import { textHelpers } from "./text.ts";

const builtIn = Object.entries({
  ...queryHelpers,
  ...objectHelpers,
  ...logicHelpers,
  ...arithmeticHelpers,
  ...textHelpers,
  ...listHelpers,
  ...encodingHelpers,
  ...networkHelpers,
  ...environmentHelpers,
});

const light = new Set(
  "length eq ne default isEmpty ternary required contains concat trim trimPrefix trimSuffix array dict base64Encode sha256 sha1 md5".split(
    " ",
  ),
);

function weighed([name, helper]: [string, Helper]): [string, Helper] {
  return [name, light.has(name) ? { ...helper, weight: weights.light } : helper];
}

/** The user's win, so that a new built-in helper breaks no existing template. */
export function allHelpers(own: UserHelpers): ReadonlyMap<string, Helper> {
  const users = [...own].map(([name, call]): [string, Helper] => [
    name,
    { ...pure(0, many, call), tracing: "user" },
  ]);
  return new Map([...builtIn.map(weighed), ...users]);
}
