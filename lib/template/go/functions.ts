import type { UserHelpers } from "../engine.ts";
import { builtins } from "./builtins.ts";
import { fromJs, toJs } from "./json.ts";
import { queryFunctions } from "./kube/queries.ts";
import { ownFunctions } from "./own-functions.ts";
import { sprigFunctions } from "./sprig/index.ts";
import { traitsByName } from "./tracing.ts";
import type { Functions, GoFunction, Value } from "./values.ts";

/** Sprig's `slice` hides Go's, but refuses a string, which templates written without Sprig may give it. */
const slice: GoFunction = {
  parameters: ["any"],
  rest: "any",
  call(run, ...args: Value[]) {
    const chosen = typeof args[0] === "string" ? builtins.slice : (sprigFunctions.slice as GoFunction);
    return chosen.call(run, ...(args as never[]));
  },
};

const { lower: toLower, upper: toUpper, title: toTitle, trim: trimSpace } = sprigFunctions;
const kubeFunctions = { ...queryFunctions, toLower, toUpper, toTitle, trimSpace } as Functions;

/** Later ones win, so that a new function of ours breaks no user's helper. */
export function allFunctions(helpers: UserHelpers): ReadonlyMap<string, GoFunction> {
  const functions = new Map<string, GoFunction>(
    Object.entries({ ...builtins, ...sprigFunctions, slice, ...kubeFunctions, ...ownFunctions }),
  );
  for (const [name, traits] of traitsByName)
    functions.set(name, { ...(functions.get(name) as GoFunction), ...traits });
  for (const [name, helper] of helpers) {
    const call = (_: unknown, ...args: Value[]) => fromJs(helper(...args.map(toJs)), { integers: true });
    functions.set(name, { parameters: [], rest: "any", tracing: "user", call });
  }
  return functions;
}
