import type { Sub } from "./arns.ts";

export interface Statement {
  Sid: string;
  Effect: "Allow" | "Deny";
  Action: string[];
  Resource: (Sub | string)[];
  Condition?: Record<string, Record<string, string[]>>;
}

export function allow(
  Sid: string,
  Action: string[],
  resources: Statement["Resource"],
  Condition?: Statement["Condition"],
): Statement[] {
  const Resource = [...new Map(resources.map((arn) => [JSON.stringify(arn), arn])).values()];
  return Resource.length === 0
    ? []
    : [{ Sid, Effect: "Allow", Action, Resource, ...(Condition && { Condition }) }];
}
