import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpsServer } from "node:https";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { healthCheck } from "../../../lib/config/schema/health.ts";
import { refusalOf } from "../../../lib/dns/health/probe-guard.ts";
import { probeTarget } from "../../../lib/dns/health/probe-target.ts";
import { tempProject } from "../../support/project.ts";
import { startBackend } from "./backend.ts";

const never = new AbortController().signal;
const probe = (check, target = "127.0.0.1") => ({
  name: "app.example.com",
  target,
  headers: {},
  check: healthCheck.parse({ by: "function", protocol: "http", allowLoopback: true, ...check }),
});

test.each(
  `169.254.169.254 169.254.170.2 fe80::1 fe80::1%eth0 ::ffff:169.254.169.254 ::ffff:a9fe:a9fe ::169.254.169.254
  64:ff9b::a9fe:a9fe 64:ff9b:1::a9fe:a9fe 2002:a9fe:a9fe::1 fd00:ec2::254 FD00:EC2:0::23 100.100.100.200 0.0.0.0
  0.1.2.3 :: ::ffff:0.0.0.0 224.0.0.1 ff02::1 255.255.255.255 0xa9fea9fe 2852039166`.split(/\s+/),
)("%s is never probed", (address) => {
  expect(refusalOf(address, true)).toContain(address);
});

test.each(["127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"])("%s needs allowLoopback", (address) => {
  expect([refusalOf(address), refusalOf(address, true)]).toEqual([
    expect.stringContaining("allowLoopback"),
    undefined,
  ]);
});

test.each(["10.0.0.1", "100.64.0.1", "192.0.2.1", "fd12::1", "64:ff9b::10.0.0.1"])(
  "%s may be probed",
  (address) => {
    expect(refusalOf(address)).toBeUndefined();
  },
);

const failure = (code) => Object.assign(new Error(code), { code });

test.each([
  [["169.254.169.254"], "refused", []],
  [["169.254.169.254", "10.0.0.1"], "passed", ["10.0.0.1"]],
  [["10.0.0.2", "10.0.0.1"], "passed", ["10.0.0.2", "10.0.0.1"]],
  [["10.0.0.2"], "failed", ["10.0.0.2"]],
  [["10.0.0.2", "10.0.0.3"], "unmade", ["10.0.0.2", "10.0.0.3"]],
  ["ENOTFOUND", "failed", []],
  ["EAI_AGAIN", "unmade", []],
])("a name that resolves to %j is %s", async (answer, kind, connected) => {
  const tried = [];
  const network = {
    resolve: async () => (Array.isArray(answer) ? answer : Promise.reject(failure(answer))),
    async probe(address) {
      tried.push(address);
      if (address !== "10.0.0.1") throw failure(address === "10.0.0.2" ? "ECONNREFUSED" : "EMFILE");
    },
  };
  expect((await probeTarget(probe({}, "lb.example.com"), never, network)).kind).toBe(kind);
  expect(tried).toEqual(connected);
});

test.each([
  [200, undefined, "passed"],
  [302, undefined, "passed"],
  [302, [200], "failed"],
  [401, [401], "passed"],
  [503, undefined, "failed"],
])("status %i with %j expected has %s, after one request", async (status, expectedStatuses, kind) => {
  const backend = await startBackend();
  backend.status = status;
  const { port } = backend;
  expect((await probeTarget(probe({ port, path: "/up?a=1", expectedStatuses }), never)).kind).toBe(kind);
  expect(backend.requests.map(({ url, headers }) => [url, headers.host])).toEqual([
    ["/up?a=1", `app.example.com:${port}`],
  ]);
});

test("silence fails at the timeout, but not at our own deadline", async () => {
  const backend = await startBackend();
  backend.status = 0;
  const { port } = backend;
  expect(await probeTarget(probe({ port, timeout: "30ms" }), never)).toEqual({
    kind: "failed",
    reason: "no answer in 30 ms",
  });
  expect((await probeTarget(probe({ port }), AbortSignal.timeout(30))).kind).toBe("unmade");
});

test("TCP needs only a connection", async () => {
  const { port, stop } = await startBackend();
  expect(await probeTarget(probe({ protocol: "tcp", port }), never)).toEqual({ kind: "passed" });
  stop();
  expect((await probeTarget(probe({ protocol: "tcp", port }), never)).kind).toBe("failed");
});

test("HTTPS names the host in SNI, and fails without a handshake", async () => {
  const names = [];
  const server = createServer({
    SNICallback(name, done) {
      names.push(name);
      done(new Error("no certificate"));
    },
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const check = { protocol: "https", port: server.address().port, host: "inner.example.com" };
  expect((await probeTarget(probe(check), never)).kind).toBe("failed");
  expect(names).toEqual(["inner.example.com"]);
});

async function startSelfSigned() {
  const cwd = tempProject();
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -days 1 -subj /CN=app.example.com";
  execFileSync("openssl", request.split(" "), { cwd, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
  const requests = [];
  const server = createHttpsServer({ key, cert }, (request, response) =>
    response.end(void requests.push(request)),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { port: server.address().port, requests };
}

const withheld = {
  kind: "unmade",
  lasting: true,
  reason: expect.stringContaining("set verifyCertificate: false"),
};

test.each([
  ["https", undefined, withheld, []],
  ["https", true, { kind: "failed" }, []],
  ["https", false, { kind: "passed" }, ["hush"]],
  ["http", undefined, withheld, []],
  ["http", true, withheld, []],
  ["http", false, { kind: "passed" }, ["hush"]],
])(
  "a header over untrusted %s, with verifyCertificate %s",
  async (protocol, verifyCertificate, outcome, sent) => {
    const { port, requests } = await (protocol === "https" ? startSelfSigned() : startBackend());
    const secret = { ...probe({ protocol, port, verifyCertificate }), headers: { authorization: "hush" } };
    expect(await probeTarget(secret, never)).toMatchObject(outcome);
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(sent);
  },
);

test("without a header no certificate is needed, and with one a dead address still fails", async () => {
  expect(
    await probeTarget(probe({ protocol: "https", port: (await startSelfSigned()).port }), never),
  ).toEqual({ kind: "passed" });
  const { port, stop } = await startBackend();
  stop();
  for (const protocol of ["http", "https"])
    expect((await probeTarget({ ...probe({ protocol, port }), headers: { a: "b" } }, never)).kind).toBe(
      "failed",
    );
});
