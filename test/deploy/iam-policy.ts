// Evaluates the part of IAM's language that kubecast's policies use, and throws at the rest.
import { account, type Need } from "./iam-needs.ts";

/** One action on one resource of a statement. */
export interface Grant {
  sid: string;
  denies: boolean;
  action: string;
  resource: string;
  condition: Record<string, Record<string, string[]>>;
}

/** `bucket` is the name that the stack's own bucket got. */
export function grantsOf({ Statement }, bucket = ""): Grant[] {
  const values = {
    "AWS::Partition": "aws",
    "AWS::Region": "us-east-1",
    "AWS::AccountId": account,
    KubecastBucket: bucket,
  };
  const substituted = (arn) =>
    arn["Fn::Sub"]?.replace(/\$\{(!?)(.+?)\}/g, (_, kept, name) => (kept ? `\${${name}}` : values[name])) ??
    arn;
  return Statement.flatMap(({ Sid: sid, Effect, Action, Resource, Condition: condition = {}, ...rest }) => {
    if (!["Allow", "Deny"].includes(Effect) || Object.keys(rest).length > 0)
      throw new Error(`Cannot evaluate ${sid}`);
    const resources = [Resource].flat().map(substituted);
    return Action.flatMap((action) =>
      resources.map((resource) => ({ sid, denies: Effect === "Deny", action, resource, condition })),
    );
  });
}

/** `*` and `?` are wildcards, except in `${*}` and `${?}`. */
function isLike(pattern: string, text: string): boolean {
  const source = pattern.replace(
    /\$\{(.)\}|\W/g,
    (sign, literal) => ({ "*": ".*", "?": "." })[sign] ?? `\\${literal ?? sign}`,
  );
  return new RegExp(`^${source}$`, "s").test(text);
}

const comparisons = { StringLike: isLike, StringEquals: (a: string, b: string) => a === b };

function holds(operator: string, allowed: string[], values: string[] = []): boolean {
  const compare = comparisons[operator.replace("ForAllValues:", "")];
  if (!compare) throw new Error(`Cannot evaluate ${operator}`);
  // IAM lets ForAllValues pass without the key. Failing instead catches a misspelt one.
  return values.length > 0 && values.every((value) => allowed.some((pattern) => compare(pattern, value)));
}

function matches(grant: Grant, { action, resource, context = {} }: Need): boolean {
  return (
    isLike(grant.action, action) &&
    isLike(grant.resource, resource) &&
    Object.entries(grant.condition).every(([operator, keys]) =>
      Object.entries(keys).every(([key, allowed]) => holds(operator, allowed, context[key])),
    )
  );
}

const described = (list: { action: string; resource: string }[]) =>
  [...new Set(list.map(({ action, resource }) => `${action} on ${resource}`))].sort();

function isAllowed(grants: Grant[], need: Need): boolean {
  const matching = grants.filter((grant) => matches(grant, need));
  return matching.length > 0 && !matching.some(({ denies }) => denies);
}

export const denied = (grants: Grant[], needs: Need[]) =>
  described(needs.filter((need) => !isAllowed(grants, need)));

export const unused = (grants: Grant[], needs: Need[]) =>
  described(grants.filter((grant) => !grant.denies && !needs.some((need) => matches(grant, need))));
