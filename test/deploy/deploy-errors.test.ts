import { expect, test } from "vitest";
import { configFrom } from "../../lib/config/load.ts";
import { type DeployContext, deployErrors } from "../../lib/deploy/deploy-errors.ts";

const server = "https://a.example.com";
const cluster = (a: object) => ({ clusters: { a } });
const base = {
  store: "s3://acme",
  ...cluster({ server, token: { ssm: "/t" } }),
  outputs: { a: { template: "a.hbs" } },
};
const withKubeconfig = cluster({ kubeconfig: "kc" });
const accepted = { packageCredentials: true };
const users = (...list: object[]) => ({
  kubeconfigs: new Map([["/p/kc", { users: list.map((user) => ({ user })) }]]),
});
const fixedRecords = {
  owner: "test",
  dns: { zones: [{ name: "example.com" }], records: [{ name: "example.com", type: "TXT", values: ["a"] }] },
};

function errors(changes: object, context: Partial<DeployContext>) {
  const config = configFrom({ ...base, ...changes }, "/p/kubecast.yaml");
  return deployErrors(config, {
    variables: [],
    packageCredentials: false,
    kubeconfigs: new Map(),
    withSecrets: [],
    ...context,
  });
}

test.each([
  ["a token in SSM", {}, {}],
  ["a CA file", cluster({ server, ca: { file: "ca.pem" }, token: { ssm: "/t" } }), {}],
  ["a token file in S3", cluster({ server, token: { file: "s3://keys/t" } }), {}],
  ["a token file, accepted", cluster({ server, token: { file: "t" } }), accepted],
  ["a declared variable", cluster({ server, token: { env: "TOKEN" } }), { variables: ["TOKEN"] }],
  ["a flat kubeconfig, accepted", withKubeconfig, { ...accepted, ...users({ token: "t" }) }],
  ["a snapshot", cluster({ snapshot: "cluster.yaml" }), {}],
  ["fixed records and no cluster", { ...fixedRecords, clusters: undefined, outputs: {} }, {}],
])("%s can be deployed", (_, changes, context) => {
  expect(errors(changes, context)).toEqual([]);
});

test.each([
  [{ outputs: {} }, {}, "there is nothing to deploy"],
  [{ store: "out" }, {}, "store: a folder does not outlast"],
  [{ owner: "test", dns: { zones: [{ name: "example.com", file: "z.json" }] } }, {}, "example.com is a file"],
  [{ clusters: undefined }, {}, "Lambda has no kubectl context"],
  [cluster({ context: "dev" }), {}, "clusters.a: Lambda has no kubectl context"],
  [cluster({ inCluster: true }), {}, "clusters.a: inCluster needs a pod's service account"],
  [cluster({ server, token: { file: "t" } }), {}, "the token in /p/t would be packaged"],
  [cluster({ server, token: { env: "TOKEN" } }), accepted, "the functions have no variable TOKEN"],
  [withKubeconfig, users({ token: "t" }), "/p/kc would be packaged with its credentials"],
  [
    withKubeconfig,
    { ...accepted, ...users({ exec: { command: "aws" } }) },
    "through exec, which cannot run in Lambda",
  ],
  [withKubeconfig, { ...accepted, ...users({ "client-key": "a.key" }) }, "names another file in client-key"],
  [withKubeconfig, { ...accepted, ...users({ token: "a" }, { token: "b" }) }, "the credentials of 2 users"],
  [withKubeconfig, accepted, "/p/kc is not a kubeconfig"],
])("%j is refused (%#)", (changes, context, reason) => {
  expect(errors(changes, context)).toEqual([expect.stringContaining(reason)]);
});
