import { isS3Url } from "../aws/s3-url.ts";
import type { Config, Reference } from "../config/schema/config.ts";
import { webhookReferences } from "../config/schema/notify.ts";
import { objectArn, parameterArn, secretArns, sub, variable } from "./arns.ts";
import { allow, type Statement } from "./statement.ts";

const parametersOf = (references: (Reference | undefined)[]) =>
  references.flatMap((reference) => reference?.ssm ?? []).map(parameterArn);
const secretsOf = (references: (Reference | undefined)[]) =>
  references.flatMap((reference) => reference?.secretsManager ?? []).flatMap(secretArns);

/** Signing in needs no grant: an access entry in the cluster admits the role. */
export function describeEksClusters(config: Config): Statement[] {
  const arns = Object.values(config.clusters).flatMap(({ eks, server, ca }) =>
    eks && !(server && ca)
      ? sub(
          `arn:${variable("AWS::Partition")}:eks:${eks.region}:${variable("AWS::AccountId")}:cluster/${eks.name}`,
        )
      : [],
  );
  return allow("DescribeEksClusters", ["eks:DescribeCluster"], arns);
}

/** Nothing of the clusters that `rotate` leaves alone. */
export function renewTokens(config: Config, kmsKeys: string[]): Statement[] {
  const clusters = Object.values(config.clusters).filter(({ rotate }) => rotate);
  const tokens = clusters.map(({ token }) => token);
  const authorities = clusters.map(({ ca }) => ca);
  const named = [...authorities, ...webhookReferences(config)].flatMap((reference) => reference?.file ?? []);
  const files = [config.location, ...named].filter(isS3Url);
  const via = (...services: string[]) => ({
    StringLike: { "kms:ViaService": services.map((service) => `${service}.*.amazonaws.com`) },
  });
  return [
    ...allow(
      "ReadConfig",
      ["s3:GetObject"],
      files.map((url) => objectArn(url)),
    ),
    ...allow("ReadParameters", ["ssm:GetParameter"], parametersOf([...tokens, ...authorities])),
    ...allow("ReadSecrets", ["secretsmanager:GetSecretValue"], secretsOf([...tokens, ...authorities])),
    ...allow("WriteParameters", ["ssm:GetParameterHistory", "ssm:PutParameter"], parametersOf(tokens)),
    ...allow("WriteSecrets", ["secretsmanager:PutSecretValue"], secretsOf(tokens)),
    ...allow("Decrypt", ["kms:Decrypt"], kmsKeys, via("s3", "secretsmanager", "ssm")),
    ...allow("Encrypt", ["kms:Encrypt", "kms:GenerateDataKey"], kmsKeys, via("secretsmanager", "ssm")),
  ];
}
