import { expect, test } from "vitest";
import { configFrom } from "../../lib/config/load.ts";
import { deployErrors } from "../../lib/deploy/deploy-errors.ts";
import { functionDefinition, functionsWithWork } from "../../lib/deploy/functions.ts";
import { grantsFor } from "../../lib/deploy/grants.ts";
import { parseSettings } from "../../lib/deploy/settings.ts";

const server = "https://cluster.example.com";
const config = configFrom(
  {
    store: "s3://edge",
    outputs: { a: { template: "a.hbs" } },
    clusters: {
      paris: { server, ca: { ssm: "/paris/ca" }, token: { ssm: "/paris/token" }, rotate: true },
      oslo: { server, token: { secretsManager: "oslo" }, rotate: { lifetime: "24h" } },
      rome: { server, token: { ssm: "/rome/token" } },
      dublin: { eks: { name: "dublin", region: "eu-west-1" } },
      cork: { eks: { name: "cork", region: "eu-west-1" }, server, ca: { file: "ca.pem" } },
    },
  },
  "/p/kubecast.yaml",
);

const allowed = (name) =>
  grantsFor(name, { config, kmsKeys: [] }).flatMap(({ Action, Resource }) =>
    Action.flatMap((action) =>
      Resource.map((arn) => `${action} ${(arn["Fn::Sub"] ?? arn).split("}:").at(-1)}`),
    ),
  );

test("rotate may write the tokens that it renews, read their CAs, and keep its own status", () => {
  expect(allowed("rotate").sort()).toEqual([
    "s3:GetObject s3:::edge/_kubecast/status/rotate.json",
    "s3:ListBucket s3:::edge",
    "s3:PutObject s3:::edge/_kubecast/status/rotate.json",
    "secretsmanager:GetSecretValue secret:oslo-??????",
    "secretsmanager:PutSecretValue secret:oslo-??????",
    "ssm:GetParameter parameter/paris/ca",
    "ssm:GetParameter parameter/paris/token",
    "ssm:GetParameterHistory parameter/paris/token",
    "ssm:PutParameter parameter/paris/token",
  ]);
});

test.each(["render", "dns", "plan"])("%s may describe the EKS cluster that it must find", (name) => {
  expect(allowed(name).filter((grant) => /^eks:|PutParameter|PutSecret/.test(grant))).toEqual([
    "eks:DescribeCluster cluster/dublin",
  ]);
});

test("rotate deploys where it is configured, and runs hourly even when passes do not", () => {
  expect(deployErrors(config, { variables: [], packageCredentials: false, kubeconfigs: new Map() })).toEqual(
    [],
  );
  expect(functionsWithWork(config)).toEqual(["render", "plan", "rotate"]);
  const { events } = functionDefinition("rotate", parseSettings({ schedule: false }), config);
  expect(events).toEqual([{ schedule: "rate(1 hour)" }]);
});

test("each function joins the VPC", () => {
  const vpc = { subnetIds: ["subnet-0a1b", { Ref: "Subnet" }], securityGroupIds: ["sg-0a1b"] };
  for (const name of functionsWithWork(config))
    expect(functionDefinition(name, parseSettings({ vpc }), config).vpc).toEqual(vpc);
});

test.each([
  [{ subnetIds: ["subnet-0a"] }, "vpc.securityGroupIds: "],
  [{ subnetIds: ["sg-0a"], securityGroupIds: ["sg-0a"] }, "vpc.subnetIds.0: expected an id such as subnet-"],
  [{ subnets: [] }, "the settings are subnetIds, securityGroupIds"],
])("the vpc %j is refused", (vpc, message) => {
  expect(() => parseSettings({ vpc })).toThrow(message);
});
