// Replies that moto never gives.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../lib/store/open.ts";
import { LostRace } from "../../lib/util/errors.ts";
import { signal, write } from "./store-contract.ts";

async function storeReplying(...replies: [status: number, headers?: Record<string, string>][]) {
  const requests: IncomingHttpHeaders[] = [];
  const server = createServer((request, response) => {
    const [status, headers] = replies[requests.push(request.headers) - 1] ?? [400];
    request.resume().on("end", () => response.writeHead(status, headers).end());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  vi.stubEnv("AWS_ENDPOINT_URL", `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  onTestFinished(() => {
    server.close().closeAllConnections();
    vi.unstubAllEnvs();
  });
  return { store: openStore("s3://bucket"), requests };
}

test("409 is a lost race", async () => {
  const { store } = await storeReplying([409]);
  await expect(store.put("a", write("x"), signal)).rejects.toThrow(LostRace);
});

test.each(["head", "get"] as const)("403 on %s is not absence", async (method) => {
  const { store } = await storeReplying([403]);
  await expect(store[method]("a", signal)).rejects.toThrow(/^cannot read s3:\/\/bucket\/a: .*s3:ListBucket/);
});

test("an ETag under KMS is a version and no digest", async () => {
  const headers = { etag: '"kms"', "x-amz-meta-kubecast-format": "1", "x-amz-meta-sha256": "abc" };
  const { store, requests } = await storeReplying([200, headers], [200, { etag: '"next"' }]);
  const stored = await store.head("a", signal);
  expect(stored).toMatchObject({ version: '"kms"', sha256: "abc" });
  await store.put("a", write("x", { expected: stored?.version }), signal);
  expect(requests[1]?.["if-match"]).toBe('"kms"');
});

test("ignores another tool's metadata, and refuses a newer format", async () => {
  const { store } = await storeReplying(
    [200, { etag: '"1"', "x-amz-meta-sha256": "abc" }],
    [200, { etag: '"1"', "x-amz-meta-kubecast-format": "2" }],
  );
  expect(await store.head("a", signal)).toEqual({ version: '"1"', secret: true });
  await expect(store.head("a", signal)).rejects.toThrow("written by a newer kubecast");
});

test("follows a bucket to its region", async () => {
  const { store, requests } = await storeReplying([301, { "x-amz-bucket-region": "eu-west-3" }], [404]);
  expect(await store.head("a", signal)).toBeUndefined();
  expect(requests[1]?.authorization).toContain("/eu-west-3/s3/");
});

test("the store's prefix counts towards the length of a key", async () => {
  const store = openStore(`s3://bucket/${"p".repeat(24)}`);
  await expect(store.head("k".repeat(1000), signal)).rejects.toThrow("over S3's 1024 bytes");
});
