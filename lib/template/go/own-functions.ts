// What Handlebars templates have and Go's lack.
import { type GoFunction, isTrue, type Value } from "./values.ts";

const isEmpty = (value: Value): boolean =>
  !isTrue(value) && !["boolean", "bigint", "number"].includes(typeof value);

/** The compiler knows `raw` and `log` by identity: they need to see where their arguments came from. */
export const ownFunctions = {
  raw: { parameters: ["any"], call: (_, value: Value) => value },
  log: { parameters: ["any"], rest: "any", call: () => "" },
  /** As in Helm. */
  required: {
    parameters: ["string", "any"],
    call(_, message: string, value: Value) {
      if (isEmpty(value)) throw new Error(message);
      return value;
    },
  },
} satisfies Record<string, GoFunction>;
