import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { eksToken } from "../../lib/aws/eks.ts";
import { connectionTo } from "../../lib/cluster/client/connection.ts";
import { sameCluster } from "../../lib/cluster/client/same-cluster.ts";
import { openClusters } from "../../lib/cluster/clusters.ts";
import { tokenClaims } from "../../lib/cluster/token/claims.ts";
import { renewalTime } from "../../lib/cluster/token/lifetime.ts";
import { listsNeeded } from "../../lib/cluster/token/proof.ts";
import { configFrom } from "../../lib/config/load.ts";
import { runPass } from "../../lib/pass/pass.ts";
import { openRuntime } from "../../lib/pass/runtime.ts";
import { tempProject } from "../support/project.ts";

const minute = 60_000;
const eks = { name: "dublin", region: "eu-west-1" };
const pem = (body: string) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`;
const jwt = (claims: unknown) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.c2ln`;
const urlIn = (token: string) => new URL(Buffer.from(token.split(".")[1], "base64url").toString());

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

/** Both the EKS API and a cluster with one node. */
async function fakeEks(describeStatus = 200) {
  const seen = { described: [], tokens: [], url: "" };
  const server = createServer(({ url, headers }, response) => {
    response.setHeader("content-type", "application/json");
    if (url === "/clusters/dublin") {
      seen.described.push(headers.authorization);
      response.statusCode = describeStatus;
      const certificateAuthority = { data: Buffer.from(pem("AAAA")).toString("base64") };
      return response.end(JSON.stringify({ cluster: { endpoint: seen.url, certificateAuthority } }));
    }
    seen.tokens.push(headers.authorization?.slice("Bearer ".length));
    const status = {
      addresses: [{ type: "ExternalIP", address: "192.0.2.1" }],
      conditions: [{ type: "Ready", status: "True" }],
    };
    const items = [{ metadata: { name: "a" }, status }];
    response.end(JSON.stringify({ kind: "NodeList", metadata: { resourceVersion: "1" }, items }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  seen.url = `http://127.0.0.1:${server.address().port}`;
  vi.stubEnv("AWS_ENDPOINT_URL_EKS", seen.url);
  return seen;
}

function open(config: object) {
  const clusters = openClusters({ main: config });
  onTestFinished(clusters.close);
  const read = () =>
    clusters.reader(new AbortController().signal).read({ cluster: "main", resource: "nodes" });
  return { clusters, read };
}

test.each([
  [
    jwt({ sub: "system:serviceaccount:edge:bot", iat: 1, exp: 2 }),
    { namespace: "edge", serviceAccount: "bot", issuedAt: new Date(1000), expiresAt: new Date(2000) },
  ],
  [jwt({ sub: "alice", exp: "soon", iat: 1e300 }), {}],
  [jwt(null), {}],
  ["a.b.c", {}],
  ["", {}],
])("the claims of %s", (token, claims) => {
  expect(tokenClaims(token)).toEqual(claims);
});

test.each([
  [168, 84],
  [24, 12],
  [4, 1],
  [3, 0],
])("a token of %ih is due after %ih", (lifetime, due) => {
  const claims = { issuedAt: new Date(0), expiresAt: new Date(lifetime * 60 * minute) };
  expect(renewalTime(claims)).toEqual(new Date(due * 60 * minute));
});

test.each([
  [{ rotate: true }, "needs a token in ssm or secretsManager"],
  [{ server: "https://a", token: { env: "T" }, rotate: true }, "needs a token in ssm or secretsManager"],
  [{ server: "https://a", token: { ssm: "/t:3" }, rotate: true }, "without a version or label"],
  [{ server: "https://a", token: { ssm: "/t" }, rotate: { lifetime: "1h" } }, "at least 3h"],
  [{ eks, token: { ssm: "/t" } }, "has no use with eks"],
  [{ eks, inCluster: true }, "several ways to connect"],
  [{ eks: { ...eks, name: "arn:aws:eks:eu-west-1:1:cluster/a" } }, "not its ARN"],
])("the cluster %j is refused", (main, message) => {
  expect(() => configFrom({ clusters: { main } }, "/p/kubecast.yaml")).toThrow(message);
});

test("a token is proved on lists that its own cluster serves the config", () => {
  const sources = [{ kind: "ingress", namespaces: ["shop"], clusters: ["b"] }];
  const config = configFrom(
    {
      owner: "test",
      clusters: { a: {}, b: {}, c: {} },
      pools: { edge: { clusters: ["a"] }, unused: {} },
      dns: { zones: [{ name: "example.com" }], records: [{ name: "example.com", pool: "edge" }], sources },
    },
    "/p/kubecast.yaml",
  );
  expect(["a", "b", "c"].map((cluster) => listsNeeded(config, cluster))).toEqual([
    ["/api/v1/nodes"],
    ["/apis/networking.k8s.io/v1/namespaces/shop/ingresses"],
    [],
  ]);
});

test.each([
  ["https://A.example:443/", undefined, true],
  ["https://private.example", pem("AAAA").replaceAll("\n", "\r\n"), true],
  ["https://b.example", pem("BBBB"), false],
  ["https://b.example", undefined, false],
  ["https://a.example/k8s/clusters/other", pem("AAAA"), false],
])("whether %s with %j is the configured cluster", (server, ca, same) => {
  const configured = connectionTo(new URL("https://a.example"), pem("AAAA"), undefined);
  expect(sameCluster(connectionTo(new URL(server), ca, undefined), configured)).toBe(same);
});

test("a warm process takes up a renewed token, and keeps a valid one while none can be read", async () => {
  const seen = await fakeEks();
  vi.useFakeTimers({ toFake: ["Date"], now: 0 });
  const [first, second] = [jwt({ exp: 86_400 }), jwt({ exp: 172_800 })];
  const { clusters, read } = open({ server: seen.url, token: { env: "TOKEN" } });
  const readAt = (minutes: number, stored: string) => {
    vi.setSystemTime(minutes * minute);
    vi.stubEnv("TOKEN", stored);
    return read();
  };
  expect(clusters.tokenExpiry()).toEqual({});
  await readAt(0, first);
  await readAt(14, second);
  await readAt(16, "");
  expect(clusters.tokenExpiry()).toEqual({ main: new Date(86_400_000) });
  await readAt(32, second);
  expect(seen.tokens).toEqual([first, first, first, second]);
  expect(clusters.tokenExpiry()).toEqual({ main: new Date(172_800_000) });
  expect(await readAt(3000, "")).toMatchObject({ state: "unread" });
});

test("an EKS token is a GetCallerIdentity URL whose signature covers the cluster's name", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2030-01-02T03:04:05Z") });
  vi.stubEnv("AWS_SESSION_TOKEN", "a+b/c=");
  const { token } = await eksToken(eks);
  expect(token).toMatch(/^k8s-aws-v1\.[\w-]+$/);
  const url = urlIn(token);
  const scope = "20300102/eu-west-1/sts/aws4_request";
  const query = {
    Action: "GetCallerIdentity",
    Version: "2011-06-15",
    "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
    "X-Amz-Credential": `testing/${scope}`,
    "X-Amz-Date": "20300102T030405Z",
    "X-Amz-Expires": "60",
    "X-Amz-Security-Token": "a+b/c=",
    "X-Amz-SignedHeaders": "host;x-k8s-aws-id",
  };
  const hash = (text: string) => createHash("sha256").update(text).digest("hex");
  const hmac = (key, text: string) => createHmac("sha256", key).update(text).digest();
  const headers = "host:sts.eu-west-1.amazonaws.com\nx-k8s-aws-id:dublin\n";
  const canonical = ["GET", "/", new URLSearchParams(query), headers, "host;x-k8s-aws-id", hash("")].join(
    "\n",
  );
  const signed = ["AWS4-HMAC-SHA256", query["X-Amz-Date"], scope, hash(canonical)].join("\n");
  const signature = hmac(scope.split("/").reduce(hmac, "AWS4testing"), signed).toString("hex");
  expect(url.origin + url.pathname).toBe("https://sts.eu-west-1.amazonaws.com/");
  expect(Object.fromEntries(url.searchParams)).toEqual({ ...query, "X-Amz-Signature": signature });
});

test("passes find an EKS cluster, and sign in again before 14 minutes", async () => {
  const seen = await fakeEks();
  vi.useFakeTimers({ toFake: ["Date"] });
  const folder = tempProject({ "ips.hbs": "{{#each pool.allIPs}}{{this}}{{/each}}" });
  const config = {
    clusters: { dublin: { eks } },
    pools: { all: {} },
    outputs: { ips: { template: "ips.hbs", pool: "all" } },
  };
  const runtime = openRuntime(configFrom(config, `${folder}/kubecast.yaml`));
  onTestFinished(runtime.close);
  for (const minutes of [0, 12, 1.5]) {
    vi.setSystemTime(Date.now() + minutes * minute);
    expect(await runPass(runtime, {})).toMatchObject({ ok: true, outputs: [{ key: "ips" }] });
  }
  const [first, second, third] = seen.tokens.filter((_, at) => at % (seen.tokens.length / 3) === 0);
  expect([second === first, third === first]).toEqual([true, false]);
  expect(urlIn(third).searchParams.get("Action")).toBe("GetCallerIdentity");
  expect(seen.described[0]).toContain("/eu-west-1/eks/aws4_request");
  expect(runtime.clusters.tokenExpiry()).toEqual({});
});

test("with server and ca, EKS is not asked", async () => {
  const seen = await fakeEks(403);
  vi.stubEnv("CA", pem("AAAA"));
  expect(await open({ eks, server: seen.url, ca: { env: "CA" } }).read()).toMatchObject({ state: "read" });
  expect(seen.described).toEqual([]);
});

test.each([
  [403, "allow eks:DescribeCluster"],
  [404, "it does not exist"],
  [502, "EKS answered 502"],
])("DescribeCluster's %i leaves the cluster unread", async (status, remedy) => {
  await fakeEks(status);
  expect(await open({ eks }).read()).toMatchObject({
    state: "unread",
    message: expect.stringContaining(remedy),
  });
});

test("a refusal that is not JSON is explained too, and never quoted", async () => {
  const server = createServer((_, response) => response.writeHead(403).end("<p>session-token</p>"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  vi.stubEnv("AWS_ENDPOINT_URL_EKS", `http://127.0.0.1:${server.address().port}`);
  const { message } = await open({ eks }).read();
  expect(message).toContain("allow eks:DescribeCluster");
  expect(message).not.toContain("session-token");
});
