import { expect, test, vi } from "vitest";
import { healthCheck } from "../../../lib/config/schema/health.ts";
import { judgeByProbes, storeCounts } from "../../../lib/dns/health/judge-by-probes.ts";
import { emptyMemory } from "../../../lib/pass/memory.ts";
import { LostRace } from "../../../lib/util/errors.ts";
import { startBackend } from "./backend.ts";

async function bed(settings = {}) {
  const backend = await startBackend();
  backend.status = 503;
  const base = { by: "function", protocol: "http", allowLoopback: true, failureThreshold: 2 };
  const check = healthCheck.parse({ ...base, port: backend.port, ...settings });
  const state = { body: undefined, calls: [], broken: "", time: 1e12, beforePut() {} };
  const store = {
    async get() {
      state.calls.push("get");
      if (state.broken === "get") throw new Error("denied");
      return state.body && { body: state.body, version: state.body };
    },
    async put(_key, { body, expected }) {
      state.calls.push("put");
      state.beforePut();
      if (state.broken === "put") throw new Error("denied");
      if (expected !== state.body) throw new LostRace("changed");
      state.body = body;
    },
  };
  const memory = emptyMemory();
  /** A new process, unless `store` is given. */
  async function judge({
    after = 60_000,
    names = ["a"],
    dryRun = false,
    elsewhere = undefined,
    ...more
  } = {}) {
    state.time += after;
    const targets = names.map((name) => ({ name, target: "127.0.0.1", check }));
    const { signal } = new AbortController();
    const { probes } = more.store ? memory : emptyMemory();
    const known = dryRun ? probes.uncounted : probes.counted;
    const job = {
      store,
      memory: known,
      owner: "prod",
      now: new Date(state.time),
      signal,
      probing: () => signal,
      ...more,
    };
    const judged = await judgeByProbes(targets, elsewhere, job);
    const { unhealthy, problems } =
      judged.step && !dryRun ? await storeCounts(judged.step, targets, job) : judged;
    return { out: unhealthy.size, said: problems.map(({ message }) => message).join("\n") };
  }
  return { backend, state, store, judge, stored: () => Object.keys(JSON.parse(state.body).targets) };
}

test("only results in a row count, and a steady state writes nothing", async () => {
  const { backend, state, judge } = await bed();
  const seen = [];
  for (const status of [200, 503, 200, 503, 503, 503, 200, 503, 200, 200, 200]) {
    backend.status = status;
    const { out } = await judge();
    seen.push(`${out}${state.calls.splice(0).includes("put") ? "w" : ""}`);
  }
  expect(seen.join(" ")).toBe("0 0w 0w 0w 1w 1 1w 1w 1w 0w 0");
});

test("within the interval a process reuses its result, and another does not count it again", async () => {
  const { backend, state, store, judge } = await bed();
  await judge({ store });
  state.calls = [];
  expect((await judge({ store, after: 3000 })).out).toBe(0);
  expect([backend.requests.length, state.calls]).toEqual([1, []]);
  expect((await judge({ after: 1000 })).out).toBe(0);
  expect((await judge({ store, after: 9000 })).out).toBe(1);
});

test("a schedule as long as the interval probes every time, also when it is a little early", async () => {
  const { backend, store, judge } = await bed({ interval: "1m" });
  await judge({ store });
  await judge({ store, after: 59_000 });
  expect(backend.requests).toHaveLength(2);
});

test("a dry run writes nothing, and does not stand in for a real probe", async () => {
  const { state, store, judge, stored } = await bed();
  await judge({ store, dryRun: true });
  expect(state.body).toBeUndefined();
  await judge({ store, after: 0 });
  expect(stored()).toEqual(["a 127.0.0.1"]);
});

test("a lost race keeps the other writer's entries", async () => {
  const { state, judge, stored } = await bed();
  const targets = { "b 10.0.0.1": { healthy: false, against: 0, at: 1 } };
  state.beforePut = () => (state.body = JSON.stringify({ version: 1, targets }));
  expect((await judge()).out).toBe(0);
  expect(stored()).toEqual(["a 127.0.0.1", "b 10.0.0.1"]);
});

test.each([
  [{ body: "{" }, "damaged"],
  [{ body: '{"version":1,"targets":{"a 127.0.0.1":{"healthy":0}}}' }, "damaged"],
  [{ body: '{"version":2}' }, "a newer kubecast"],
  [{ broken: "get" }, "denied"],
  [{ broken: "put" }, "denied"],
])("a state with %j removes nothing", async (fault, said) => {
  const { state, judge } = await bed();
  await judge();
  Object.assign(state, fault);
  expect(await judge()).toEqual({ out: 0, said: expect.stringContaining(said) });
});

test("a store that takes no writes cannot keep a recovered target out", async () => {
  const { backend, state, judge } = await bed({ failureThreshold: 1 });
  await judge();
  state.broken = "put";
  expect((await judge()).out).toBe(1);
  backend.status = 200;
  expect((await judge()).out).toBe(0);
});

test("only targets that are known to be gone are forgotten", async () => {
  const { judge, stored } = await bed();
  await judge({ names: ["a", "b", "c"] });
  await judge({ elsewhere: ["b 127.0.0.1"] });
  expect(stored()).toEqual(["a 127.0.0.1", "b 127.0.0.1"]);
});

test("with no time, 64 probes are begun and none is a failure", async () => {
  const { backend, state, judge } = await bed({ failureThreshold: 1, timeout: "1m" });
  backend.status = 0;
  const time = new AbortController();
  const judging = judge({
    names: Array.from({ length: 100 }, (_, n) => `n${n}`),
    probing: () => time.signal,
  });
  await vi.waitFor(() => expect(backend.requests).toHaveLength(64), 10_000);
  time.abort();
  expect(await judging).toEqual({ out: 0, said: expect.stringContaining("time ran out") });
  expect(state.body).toBeUndefined();
});

test("a header's secret is cached and never shown; without it nothing is probed", async () => {
  const headers = { authorization: { env: "PROBE_TOKEN" } };
  const { backend, store, judge } = await bed({ headers, verifyCertificate: false, failureThreshold: 1 });
  expect(await judge({ store })).toEqual({ out: 0, said: expect.stringContaining("PROBE_TOKEN is not set") });
  vi.stubEnv("PROBE_TOKEN", "hush\nhush");
  expect(await judge({ store })).toEqual({ out: 0, said: expect.not.stringContaining("hush") });
  for (const [value, after] of [
    ["one\n", 60_000],
    ["two", 60_000],
    ["two", 300_000],
  ]) {
    vi.stubEnv("PROBE_TOKEN", value);
    await judge({ store, after });
  }
  expect(backend.requests.map(({ headers }) => headers.authorization)).toEqual(["one", "one", "two"]);
});

test("a refused target is healthy, with a problem", async () => {
  const { backend, judge } = await bed({ allowLoopback: false, failureThreshold: 1 });
  expect(await judge()).toEqual({ out: 0, said: expect.stringContaining("set allowLoopback") });
  expect(backend.requests).toEqual([]);
});
