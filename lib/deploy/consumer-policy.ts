import { sortedUnique } from "../util/collections.ts";
import { objectArn, variable } from "./arns.ts";

/** It grants no listing, which would show the names of the other outputs. */
export function consumerPolicy(store: string, keys: string[], partition: string) {
  // What CloudFormation would make of the ARNs that the functions' roles have.
  const resolved = (key: string) =>
    objectArn(store, key)["Fn::Sub"].replace(variable("AWS::Partition"), partition).replaceAll("${!", "${");
  const Resource = sortedUnique(keys).map(resolved);
  return {
    Version: "2012-10-17",
    Statement: [{ Sid: "ReadOutputs", Effect: "Allow", Action: "s3:GetObject", Resource }],
  };
}
