// `.Name`: a struct's field or a map's key, and whether a missing one is a typing mistake.
import { suggest } from "../../config/nearest.ts";
import { type ApiType, anything, fieldsOf, typeInside } from "../api-types.ts";
import { Typo } from "../faults.ts";
import type { Run } from "../run.ts";
import { type Traced, unsetValue } from "../traced.ts";
import type { GoMap } from "./values.ts";

const folded = (names: Iterable<string>, name: string): string | undefined =>
  [...names].find((each) => each.toLowerCase() === name.toLowerCase());

/** Whether some object has it, although its type here does not. Go's names differ from JSON's in letter case. */
export function isNewerField(run: Run, name: string): boolean {
  return !run.inputs.dropIn && folded(run.cluster.unknownFields(), name) !== undefined;
}

/** The type of what a built-in kind has left unset. Throws where it can have nothing of that name. */
export function typeOfUnset(run: Run, type: ApiType, name: string, takesGoNames: boolean): ApiType {
  const fields = fieldsOf(type) ?? [];
  const inner = typeInside(type, (takesGoNames && /^[A-Z]/.test(name) && folded(fields, name)) || name);
  if (inner !== undefined && name !== "length") return inner;
  if (inner !== undefined || run.inputs.dropIn || isNewerField(run, name)) return anything;
  const hint = fields.length > 0 ? suggest(name, fields) : "what is before it has no fields";
  throw new Typo(`unknown field ${name}; ${hint}`);
}

/** It may be tested, or given a default. */
export function unsetName(run: Run, problem: string): Traced<undefined> | undefined {
  if (run.inputs.dropIn) return undefined;
  return unsetValue(undefined, { fault: new Typo(problem), place: run.place, spreads: false });
}

export function unsetVar(run: Run, vars: GoMap, name: string): Traced<undefined> | undefined {
  return unsetName(run, `unknown name "${name}" in .Vars; ${suggest(name, [...vars.keys()])}`);
}

const contextNames = ["Vars", "Nodes", "StaticIPs", "AllIPs", "Timestamp"];

/** For a name that the template's context lacks. */
export function unsetInContext(run: Run, name: string): Traced<undefined> | undefined {
  if (name === "Vars") return unsetName(run, "the config has no vars; set them, or test this one with if");
  if (contextNames.includes(name)) return unsetName(run, "this template has no pool: name one in the config");
  if (run.inputs.dropIn) return undefined;
  const isQuery = /^(Pods|Services|Endpoints|ConfigMaps|Secrets|Namespaces)$/.test(name);
  const hint = isQuery ? `did you mean the function ${name.toLowerCase()}?` : suggest(name, contextNames);
  throw new Typo(`can't evaluate field ${name} in the template's context; ${hint}`);
}
