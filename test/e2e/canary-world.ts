// One config in which everything that handles a token or a Secret fails, each in its own way.
import { readFileSync } from "node:fs";
import { CreateTopicCommand, SNSClient } from "@aws-sdk/client-sns";
import { PutParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import { copyPackage } from "../deploy/serverless.ts";
import { type AwsRequest, startAwsProxy } from "../support/aws-proxy.ts";
import { awsEnv, createBucket, sharedCluster, unique } from "../support/bed.ts";
import { encodingsOf, searchFor } from "../support/canary.ts";
import { type Serve, sendJson, startLoopback } from "../support/loopback.ts";
import { node } from "../support/objects.ts";
import { tempProject } from "../support/project.ts";
import { startRoute53 } from "../support/route53/index.ts";

const token = "q7Zp+Wx2/Lk9v=Rt4&Hn8Yb3+Jd6/Ms1Gf5";
/** Valid as a namespace and in a selector, so that a query can carry it to the server. */
const secret = "z4kq9wv7x2jm8rt5ny3hp6gb";
const hookPath = "Tq83Lw0Xv6Nc1Rz9Kd4Bm7Hs";
const awsSession = "Fw9oGZ4XIvYX2dzEJr7Qm3Lp";

const echo = (text = "") => `got ${encodingsOf(text).join(" or ")}, which begins ${text.slice(0, -4)}`;

/** Each cluster is a path of one server. */
const gateways: Record<string, Serve> = {
  ...Object.fromEntries(
    [400, 401, 403, 404, 503].map((status): [string, Serve] => [
      `echo-${status}`,
      ({ headers }, _, response) => {
        response.setHeader("retry-after", "0.01");
        sendJson(response, status, { message: echo(headers.authorization?.slice("Bearer ".length)) });
      },
    ]),
  ),
  redirect: (_, __, response) => response.writeHead(302, { location: `/?token=${token}` }).end(token),
  "not-json": (_, __, response) => response.end(`{"items": ${token}`),
  "not-http": ({ socket }) => socket.end(`${token}\r\n\r\n`),
  // A token is minted, and then refused.
  mints(request, body, response) {
    if (!request.url?.endsWith("/token")) return gateways["echo-403"](request, body, response);
    return sendJson(response, 201, { status: { token, expirationTimestamp: "2100-01-01T00:00:00Z" } });
  },
};

const handlebars = (body: string) =>
  `{{#each (secrets namespace=@root.vars.ns)}}${body.replaceAll("VALUE", "(base64Decode data.value)")}{{/each}}`;
const go = (body: string) =>
  `{{range secrets "" .Vars.ns}}${body.replaceAll("VALUE", "(toString .Data.value)")}{{end}}`;
const printed = "{{base64Decode data.value}}";
const hidden = /details are hidden/;

/** By output: its template, and what its failure must say. */
const templates: Record<string, [text: string, reason: RegExp]> = {
  "fail.txt": [handlebars("{{fail VALUE}}"), hidden],
  "number.txt": [handlebars("{{add 1 VALUE}}"), hidden],
  "object.txt": [handlebars("{{data}}"), hidden],
  "helper.txt": [handlebars("{{throwing VALUE}}"), hidden],
  "variable.txt": [handlebars("{{env VALUE}}"), hidden],
  "cluster.txt": [handlebars("{{length (pods cluster=VALUE)}}"), hidden],
  "kind.txt": [handlebars("{{length (list VALUE)}}"), hidden],
  "fields.txt": [handlebars('{{length (nodes fields=(concat VALUE "=1"))}}'), hidden],
  "selector.txt": [handlebars('{{length (nodes (concat "a b " VALUE))}}'), hidden],
  "forbidden.txt": [handlebars("{{length (pods namespace=VALUE)}}"), hidden],
  "too-few.txt": [handlebars('{{get "services" VALUE namespace=VALUE min=1}}'), hidden],
  "invalid.json": [handlebars(`{"a": ${printed} }`), /not valid JSON/],
  "invalid.yaml": [handlebars(`a: [${printed}\n|${printed}: }`), /not valid YAML/],
  "go-fail.txt": [go("{{fail VALUE}}"), hidden],
  "go-index.txt": [go("{{index . VALUE}}"), hidden],
  "go-json.txt": [go("{{mustFromJson VALUE}}"), hidden],
  "go-range.txt": [go("{{range VALUE}}{{end}}"), hidden],
  "go-helper.txt": [go("{{throwing VALUE}}"), hidden],
  "go-forbidden.txt": [go('{{pods "" VALUE}}'), hidden],
  "go-invalid.json": [go("{ {{VALUE}} }"), /not valid JSON/],
};

/** AWS's servers quote what they refuse. */
function misbehave({ service, method, url, headers, body }: AwsRequest) {
  if (service === "s3" && method === "PUT" && url.includes("/refused.txt")) {
    const message = echo(body).replaceAll("&", "&amp;");
    return { status: 400, body: `<Error><Code>InvalidRequest</Code><Message>${message}</Message></Error>` };
  }
  if (service !== "ssm") return undefined;
  const { Name, Value } = JSON.parse(body);
  const refusal = (__type: string, message: string) => ({
    status: 400,
    body: JSON.stringify({ __type, message }),
  });
  if (Value) return refusal("ValidationException", echo(Value));
  if (Name === "/garbled") return { status: 200, body: `{"Parameter": {"Value": ${token}}}` };
  if (Name !== "/unsigned") return undefined;
  const signed = `host:ssm\nx-amz-security-token:${headers["x-amz-security-token"]}\n`;
  return refusal("InvalidSignatureException", `The canonical string should have been '${signed}'`);
}

export type CanaryWorld = Awaited<ReturnType<typeof startCanaryWorld>>;

export async function startCanaryWorld() {
  const cluster = sharedCluster();
  const ns = unique("canary");
  const endpoint = awsEnv().AWS_ENDPOINT_URL;
  const notices: string[] = [];
  const outside = await startLoopback((request, body, response) => {
    const [, name = ""] = request.url?.split("/") ?? [];
    if (gateways[name]) return gateways[name](request, body, response);
    if (name === "reset") return response.destroy();
    if (name === "hook") notices.push(body.toString());
    const said = echo(`${request.url} ${request.headers.authorization}`);
    return response.writeHead({ hook: 200, moved: 302 }[name] ?? 500, { location: request.url }).end(said);
  });
  const route53 = await startRoute53();
  route53.addZone("example.com");
  const proxy = await startAwsProxy(endpoint, { route53: route53.endpoint }, misbehave);

  const list = (...resources: string[]) => ({ apiGroups: [""], resources, verbs: ["list"] });
  const renew = { apiGroups: [""], resources: ["serviceaccounts/token"], verbs: ["create"] };
  const [reader, powerless] = await Promise.all([
    cluster.serviceAccountToken({ rules: [list("secrets", "nodes", "services"), renew] }),
    cluster.serviceAccountToken({ rules: [] }),
  ]);
  const member = node(ns, { internal: ["127.0.0.1"], labels: { pool: ns } });
  const metadata = { name: "canary", namespace: ns };
  await cluster.apply(member, { apiVersion: "v1", kind: "Secret", metadata, stringData: { value: secret } });
  async function stored(Value: string) {
    const Name = `/${unique("canary")}`;
    await new SSMClient({ endpoint }).send(new PutParameterCommand({ Name, Value, Type: "SecureString" }));
    return { ssm: Name };
  }

  const real = { server: cluster.server, ca: { file: "ca.pem" } };
  const behind = (name: string, more = {}) => ({
    server: `${outside.url}/${name}`,
    token: { env: "TOKEN" },
    ...more,
  });
  const rotated = async (value: string) => ({ token: await stored(value), rotate: true });
  /** Each with what its failure must say. */
  const clusters: Record<string, [settings: object, reason: RegExp]> = {
    unauthorized: [{ ...real, ...(await rotated(token)) }, /answered 401/],
    powerless: [{ ...real, ...(await rotated(powerless)) }, /answered 403.*is forbidden/],
    untrusted: [{ server: real.server, ...(await rotated(reader)) }, /not trusted/],
    "not-tls": [behind("x", { server: outside.url.replace("http", "https") }), /SSL|EPROTO/],
    "token-as-ca": [{ ...real, ca: { env: "TOKEN" }, token: { env: "TOKEN" } }, /not a PEM/],
    malformed: [{ ...real, token: { file: "two-lines" } }, /line breaks/],
    "echo-400": [behind("echo-400"), /answered 400: got/],
    "echo-401": [behind("echo-401"), /answered 401/],
    "echo-403": [behind("echo-403", await rotated(reader)), /answered 403: got/],
    "echo-404": [behind("echo-404"), /discovery failed.*got/],
    "echo-503": [behind("echo-503"), /answered 503: got/],
    mints: [behind("mints", await rotated(reader)), /answered 403: got/],
    redirect: [behind("redirect"), /a redirect/],
    "not-json": [behind("not-json"), /not a list/],
    "not-http": [behind("not-http"), /Parse Error/],
    garbled: [{ ...real, token: { ssm: "/garbled" }, rotate: true }, /cannot read SSM/],
    unsigned: [{ ...real, token: { ssm: "/unsigned" } }, /canonical string/],
    kubeconfig: [{ kubeconfig: "broken-kubeconfig" }, /invalid YAML/],
    plugin: [{ kubeconfig: "plugin-kubeconfig" }, /exit status 1/],
    snapshot: [{ snapshot: "broken-snapshot.yaml" }, /invalid YAML/],
  };

  const hook = (path: string) => `${outside.url}/${path}/${hookPath}`;
  const hooks = [
    ...["hook", "refusing", "moved", "reset"].map(hook),
    hookPath,
    hook("x").replace("//", "//a:b@"),
  ];
  const { TopicArn } = await new SNSClient({ endpoint }).send(new CreateTopicCommand({ Name: ns }));
  const probe = (header: object) => ({
    pool: "local",
    healthCheck: {
      ...{ by: "function", protocol: "http", port: outside.port, allowLoopback: true, failureThreshold: 1 },
      headers: { Authorization: header },
      verifyCertificate: false,
    },
  });
  const fileOf = (key: string) => `${key}.${key.startsWith("go-") ? "tmpl" : "hbs"}`;
  const ofSecrets = (template: string) => ({ template, cluster: "main", allowSecrets: true });
  const mapped = <Value>(table: Record<string, Value>, entry: (name: string, value: Value) => unknown[]) =>
    Object.fromEntries(Object.entries(table).map(([name, value]) => entry(name, value)));
  const config = {
    owner: "edge",
    store: `s3://${await createBucket()}`,
    linger: true,
    vars: { ns },
    helpers: "helpers.mjs",
    clusters: {
      main: { ...real, ...(await rotated(reader)) },
      ...mapped(clusters, (name, [settings]) => [name, settings]),
    },
    pools: { local: { clusters: ["main"], selector: `pool=${ns}`, address: "internal" } },
    outputs: {
      "published.txt": ofSecrets("value.hbs"),
      "refused.txt": ofSecrets("value.hbs"),
      "not-allowed.txt": { template: "value.hbs", cluster: "main" },
      ...mapped(templates, (key) => [key, ofSecrets(fileOf(key))]),
      ...mapped(clusters, (name) => [name, { template: "nodes.hbs", cluster: name }]),
    },
    dns: {
      zones: [{ name: "example.com" }],
      records: [
        { template: "records.hbs", cluster: "main" },
        { template: "records.tmpl", cluster: "main" },
        { name: "probed.example.com", ...probe({ env: "TOKEN" }) },
        { name: "unprobed.example.com", ...probe({ file: "two-lines" }) },
      ],
      sources: [{ kind: "service", clusters: Object.keys(clusters), namespaces: [ns] }],
    },
    notify: [
      { sns: TopicArn },
      { webhook: await stored(hooks[0]), format: "slack" },
      ...(await Promise.all(hooks.map(async (url) => ({ webhook: await stored(url) })))),
    ],
  };
  const exec = { command: "sh", args: ["-c", `echo '${token}'; echo '${token}' >&2; exit 1`] };
  const folder = tempProject({
    "kubecast.yaml": JSON.stringify(config),
    "ca.pem": readFileSync(cluster.caFile),
    "two-lines": `${token}\n${token}`,
    "broken-kubeconfig": `users:\n- user:\n    token: |${token}\n`,
    "plugin-kubeconfig": JSON.stringify({
      "current-context": "a",
      contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
      clusters: [{ name: "a", cluster: { server: outside.url } }],
      users: [{ name: "a", user: { exec } }],
    }),
    "broken-snapshot.yaml": `kind: Secret\nstringData: { value: "a" ${secret} }\n`,
    "helpers.mjs": "export function throwing(value) { throw new Error(value); }",
    "value.hbs": handlebars(printed),
    "nodes.hbs": "{{length (nodes)}}",
    "records.hbs": handlebars(`- { name: a.example.com, type: TXT, values: ["${printed}"] }`),
    "records.tmpl": go('- { name: b.example.com, type: TXT, values: ["{{VALUE}}"] }'),
    ...mapped(templates, (key, [text]) => [fileOf(key), text]),
  });
  copyPackage(folder);

  return {
    folder,
    config,
    notices,
    calls: proxy.calls,
    secret,
    accountToken: reader,
    hookUrl: hooks[0],
    findCanary: searchFor([token, secret, hookPath, awsSession, reader, powerless]),
    /** What each failing output must say. */
    reasons: {
      "not-allowed.txt": /needs allowSecrets/,
      ...mapped({ ...templates, ...clusters }, (key, [, reason]) => [key, reason]),
    } as Record<string, RegExp>,
    env: {
      AWS_ENDPOINT_URL: proxy.url,
      AWS_SESSION_TOKEN: awsSession,
      TOKEN: token,
      KUBECAST_STORE: config.store,
    },
    async stop() {
      await cluster.remove(member);
      proxy.stop();
      outside.stop();
      await route53.stop();
    },
  };
}
