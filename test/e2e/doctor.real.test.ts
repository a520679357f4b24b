import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { PutParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import { expect, onTestFinished, test } from "vitest";
import type { Diagnosis } from "../../lib/doctor/finding.ts";
import { awsEnv, createBucket, describeWithServers, sharedCluster, unique } from "../support/bed.ts";
import { kubecast } from "../support/cli.ts";
import { startDnsServer } from "../support/dns-server.ts";
import { node } from "../support/objects.ts";
import { tempProject } from "../support/project.ts";
import { startRoute53 } from "../support/route53/index.ts";

/** Passes requests on to moto, and notes each one's action or method. */
async function recordingProxy(target: string) {
  const calls = new Set<string>();
  const server = createServer((incoming, response) => {
    const { method, headers, url } = incoming;
    calls.add(String(headers["x-amz-target"] ?? method));
    incoming.pipe(
      request(target + url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode ?? 500, reply.headers)),
      ),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { calls, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

describeWithServers("kubecast doctor", () => {
  const cluster = sharedCluster();
  const moto = awsEnv().AWS_ENDPOINT_URL as string;
  const access = { server: cluster.server, ca: { file: cluster.caFile } };
  const listing = (...resources: string[]) =>
    cluster.serviceAccountToken({ rules: [{ apiGroups: [""], resources, verbs: ["list"] }] });
  const templates = {
    "ips.hbs": "{{#each pool.allIPs}}{{this}}\n{{/each}}",
    "pods.hbs": 'pods:{{#each (pods namespace="shop")}}x{{/each}}',
  };

  async function doctor(config: object, files: Record<string, string> = {}, env = {}, ...args: string[]) {
    const cwd = tempProject({ "kubecast.yaml": JSON.stringify(config), ...templates, ...files });
    const before = readdirSync(cwd);
    const result = await kubecast(["doctor", ...args], { cwd, env: { ...awsEnv(), ...env } });
    expect(readdirSync(cwd)).toEqual(before);
    expect(result.stderr).toBe("");
    return result;
  }

  test("passes a sound deployment with warnings, and only reads", async () => {
    const [label, parameter] = [unique("doctor"), `/${unique("token")}`];
    const member = node(label, { external: ["192.0.2.7"], labels: { [label]: "yes" } });
    await cluster.apply(member);
    const [token, bucket, proxy, r53, dns] = await Promise.all([
      listing("nodes", "pods"),
      createBucket(),
      recordingProxy(moto),
      startRoute53(),
      startDnsServer({ "example.com": ["ns-1.example.net", "ns-2.example.net"] }),
    ]);
    onTestFinished(async () => void (await Promise.all([r53.stop(), dns.stop(), cluster.remove(member)])));
    r53.addZone("example.com");
    await new SSMClient({ endpoint: moto }).send(
      new PutParameterCommand({ Name: parameter, Value: token, Type: "SecureString" }),
    );
    const config = {
      owner: "test",
      store: `s3://${bucket}/prod`,
      clusters: { main: { ...access, token: { ssm: parameter } } },
      pools: { edge: { selector: label } },
      outputs: { "ips.txt": { template: "ips.hbs", pool: "edge" }, "pods.txt": { template: "pods.hbs" } },
      dns: {
        zones: [{ name: "example.com" }, { name: "new.example.com", create: true }],
        records: [{ name: "edge.example.com", pool: "edge" }],
      },
    };
    const env = { AWS_ENDPOINT_URL: proxy.url, ...r53.env };

    const { status, stdout } = await doctor(config, {}, env, "--resolver", dns.address);
    expect(stdout).toMatch(
      /^warning +token main: it is accepted, and expires in \d+ minutes.*\n +remedy: .*kubecast token/m,
    );
    expect(stdout).toMatch(/^ok +permission main: may list pods in namespace shop$/m);
    expect(stdout).toMatch(/^warning +permission main: may not get namespaces kube-system/m);
    expect(stdout).toMatch(/^ok +pool edge: nodes: 1 /m);
    expect(stdout).toMatch(/^ok +template ips.txt: it renders 10 bytes$/m);
    expect(stdout).toMatch(/^warning +store .*versioning is off/m);
    expect(stdout).toMatch(/^ok +delegation example.com: public DNS/m);
    expect(stdout).not.toContain(token.split(".")[2]);
    expect(status).toBe(0);

    const body = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
    await fetch(`${moto}/${bucket}?versioning`, { method: "PUT", body });
    expect((await doctor(config, {}, env, "--no-public-dns")).stdout).toContain("versioning is on");
    expect(dns.asked).toEqual(["example.com"]);
    expect([...proxy.calls].sort()).toEqual(["AmazonSSM.GetParameter", "GET", "HEAD"]);
    expect(r53.calls.filter(({ action }) => !/^(Get|List)/.test(action))).toEqual([]);
  });

  test("names each fault once, and skips what depends on it", async () => {
    const tokens = { narrow: await listing("nodes"), wrong: "canary-0123456789" };
    const { status, stdout } = await doctor(
      {
        owner: "test",
        store: `s3://${unique("absent")}`,
        clusters: {
          narrow: { ...access, token: { file: "narrow" } },
          wrong: { ...access, token: { file: "wrong" } },
          unstored: { ...access, token: { ssm: `/${unique("absent")}` } },
          anonymous: access,
        },
        pools: { empty: { clusters: ["narrow"], selector: unique("none") }, dark: { clusters: ["wrong"] } },
        outputs: {
          "ips.txt": { template: "ips.hbs", pool: "empty" },
          "pods.txt": { template: "pods.hbs", cluster: "narrow" },
        },
        dns: {
          zones: [{ name: "example.com", file: "zone.json" }],
          records: [
            { name: "a.example.com", pool: "empty" },
            { name: "b.example.com", pool: "dark" },
            { template: "bad.hbs" },
          ],
          sources: ["service"],
        },
      },
      { ...tokens, "bad.hbs": "{{#if}", "zone.json": '{"ResourceRecordSets":[]}' },
      {},
      "--json",
    );
    const { findings } = JSON.parse(stdout) as Diagnosis;
    const withStatus = (wanted: string) => [
      ...new Set(
        findings
          .filter((each) => each.status === wanted)
          .map(({ check, subject }) => (check === "store" ? check : `${check} ${subject}`)),
      ),
    ];
    expect(withStatus("failed")).toEqual([
      "permission narrow",
      "token wrong",
      "token unstored",
      "token anonymous",
      "pool empty",
      "template bad.hbs",
      "store",
    ]);
    expect(withStatus("skipped")).toEqual(
      expect.arrayContaining(["permission wrong", "pool dark", "template ips.txt", "template pods.txt"]),
    );
    expect(withStatus("ok")).toContain("tls unstored");
    expect(findings).toContainEqual(
      expect.objectContaining({
        message: expect.stringMatching(/^may not list pods cluster-wide; needed by .*pods.hbs/),
        remedy: expect.stringMatching(
          /kubecast rbac --cluster narrow --namespace default --name account\S+ \| kubectl apply/,
        ),
      }),
    );
    for (const token of Object.values(tokens)) expect(stdout).not.toContain(token);
    expect(status).toBe(1);
  });

  test("takes a kubeconfig, and no store is no fault", async () => {
    const { status, stdout } = await doctor(
      { outputs: { "pods.txt": { template: "pods.hbs" } } },
      {},
      { KUBECONFIG: cluster.kubeconfig },
      "--watch",
    );
    expect(stdout).toContain("may watch pods in namespace shop");
    expect(stdout).toMatch(/^ok +store .*`serverless deploy` makes a bucket/m);
    expect(status).toBe(0);
  });

  test("a bad config is a finding with its line, and exits 2", async () => {
    const { status, stdout } = await doctor({}, { "kubecast.yaml": "version: 1\npoolz: {}\n" });
    expect(stdout).toMatch(/^failed +config .*kubecast.yaml:2:1: poolz: unknown key.*pools.*\n +remedy: /m);
    expect(status).toBe(2);
  });
});
