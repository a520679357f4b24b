import { chmod, mkdir, mkdtemp, readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { openStore } from "../../lib/store/open.ts";
import type { Store } from "../../lib/store/store.ts";
import { sha256 } from "../../lib/util/digest.ts";
import { LostRace } from "../../lib/util/errors.ts";
import { lockFolderOf, replaceFile } from "../../lib/util/replace-file.ts";
import { signal, testStoreContract, timestamp, write } from "./store-contract.ts";

let store: Store;
let path: string;

beforeEach(async () => {
  store = openStore(await mkdtemp(join(tmpdir(), "kubecast-")));
  path = join(store.location, "a");
  return () => rm(store.location, { recursive: true });
});

testStoreContract(() => store);

test("one of many simultaneous writers wins, and nothing is left over", async () => {
  const results = await Promise.allSettled(
    Array.from({ length: 12 }, (_, n) => store.put("a", write(String(n)), signal)),
  );
  expect(results.filter((result) => "reason" in result && result.reason instanceof LostRace)).toHaveLength(
    11,
  );
  const winner = results.findIndex((result) => result.status === "fulfilled");
  expect((await store.get("a", signal))?.body).toBe(String(winner));
  expect((await readdir(store.location)).sort()).toEqual(["_kubecast", "a"]);
});

test("a hand edit changes the digest, and a Secret stays one", async () => {
  await store.put("a", write("1", { secret: true }), signal);
  await writeFile(path, "edited");
  await chmod(path, 0o644);
  expect(await store.head("a", signal)).toMatchObject({ sha256: sha256("edited"), secret: true });
});

test("another process's write to a state document is seen, also at the same length", async () => {
  const key = "_kubecast/clusters/a.json";
  await store.head(key, signal);
  const first = await store.put(key, write("1"), signal);
  expect(await store.head(key, signal)).toMatchObject({ version: sha256("1") });
  const second = await store.put(key, write("2", { expected: first.version }), signal);
  await writeFile(join(store.location, key), "3");
  await expect(store.put(key, write("4", { expected: second.version }), signal)).rejects.toThrow(LostRace);
  expect(await store.head(key, signal)).toMatchObject({ version: sha256("3") });
});

test("a crash after the side file leaves the old file rightly described", async () => {
  const old = await store.put("a", write("1", { secret: true }), signal);
  await store.put("a", write("2", { expected: old.version, timestamp: "2040-01-01T00:00:00Z" }), signal);
  await writeFile(path, "1");
  expect(await store.head("a", signal)).toEqual({ ...old, timestamp });
});

test("a damaged side file loses only the timestamp", async () => {
  const stored = await store.put("a", write("1", { secret: true }), signal);
  await writeFile(join(store.location, "_kubecast/meta", `${sha256("a")}.json`), "{");
  expect(await store.head("a", signal)).toEqual({ ...stored, timestamp: undefined });
});

test.each([
  [false, 0o664],
  [true, 0o600],
])("sets the mode of a replaced file (secret: %s)", async (secret, mode) => {
  const { version } = await store.put("a", write("1"), signal);
  await chmod(path, 0o664);
  await store.put("a", write("2", { expected: version, secret }), signal);
  expect((await stat(path)).mode & 0o777).toBe(mode);
});

test("kubecast's own keys have no side file", async () => {
  await store.put("_kubecast/state.json", write("{}"), signal);
  expect(await readdir(join(store.location, "_kubecast"))).toEqual(["state.json"]);
});

test("a folder in a file's place is an error, not absence", async () => {
  await mkdir(path);
  await expect(store.head("a", signal)).rejects.toThrow(`cannot read ${path}`);
});

test("an abandoned lock is broken, and its holder can no longer write", async () => {
  const whileLocked = async () => {
    const [staged = ""] = await readdir(lockFolderOf(path));
    await utimes(join(lockFolderOf(path), staged), 0, 0);
    await store.put("a", write("newer"), signal);
  };
  await expect(replaceFile(path, { body: "stale", secret: false, whileLocked }, signal)).rejects.toThrow(
    LostRace,
  );
  expect((await store.get("a", signal))?.body).toBe("newer");
});
