import { type Context, createContext, Script } from "node:vm";
import { codeOf } from "../util/errors.ts";

/** A render ran out of time. */
export class TooSlow extends Error {}

let caller: { script: Script; context: Context } | undefined;

/** Only the engine's own timeout can stop a regular expression or a user's helper, which never ask for the time. */
export function within<Result>(ms: number, work: () => Result): Result {
  caller ??= { script: new Script("work()"), context: createContext() };
  const { script, context } = caller;
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.max(1, Math.ceil(ms)), displayErrors: false });
  } catch (error) {
    throw codeOf(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new TooSlow() : error;
  } finally {
    context.work = undefined;
  }
}
