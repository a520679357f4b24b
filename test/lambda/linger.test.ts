import { expect, test, vi } from "vitest";
import { configFrom } from "../../lib/config/load.ts";
import { createLingerer } from "../../lib/lambda/linger.ts";
import { lingerTimes } from "../../lib/lambda/timing.ts";
import { createWatcher } from "../../lib/watch/watcher.ts";
import { report } from "./reports.ts";

vi.mock("../../lib/watch/watcher.ts", () => ({ createWatcher: vi.fn() }));

/** Lingers with a watcher that reports `passes`, then `cutShort`. */
async function lingerThrough(passes, cutShort?) {
  vi.mocked(createWatcher).mockReturnValue({
    async run({ onReport }) {
      for (const pass of passes) onReport(report(pass), false);
      if (cutShort) onReport(report(cutShort), true);
    },
    close() {},
  });
  const logged: string[] = [];
  const lingerer = createLingerer(configFrom({}, "/p/kubecast.yaml"), ({ message, fields }) =>
    logged.push(`${message} ${fields.action ?? fields.reason}`),
  );
  return { result: await lingerer.linger({ parts: ["outputs"] }, lingerTimes(Date.now(), 60_000)), logged };
}

const output = (action, key = "a") => ({ outputs: [{ key, action }] });
const zone = (unchanged, ...actions) => ({
  zones: [
    {
      name: "example.com",
      id: "Z1",
      private: false,
      unchanged,
      changes: actions.map((action) => ({ action, name: "a.example.com", type: "A", sources: [] })),
    },
  ],
});

test.each([
  [undefined, { stopAt: 58_000, deadline: 63_000 }],
  [900_000, { stopAt: 58_000, deadline: 63_000 }],
  [30_000, { stopAt: 25_000, deadline: 30_000 }],
])("with Lambda's deadline at %s, lingering for a minute has the times %j", (latest, times) => {
  expect(lingerTimes(0, 60_000, latest)).toEqual(times);
});

test("each write is logged, and a problem only when it appears", async () => {
  const problem = { problems: [{ level: "warning", source: "pool", message: "odd" }] };
  const writing = { ...problem, ...output("update") };
  const { logged } = await lingerThrough([problem, writing, writing, {}, problem]);
  expect(logged).toEqual(["problem odd", "output update", "output update", "problem odd"]);
});

test("the report has every write, and counts nothing written as unchanged", async () => {
  const { result } = await lingerThrough([
    { ...output("create"), ...zone(2, "create"), startedAt: "2025-01-01T00:00:00.000Z" },
    { ...output("update"), ...zone(2, "update") },
    { ...output("unchanged"), ...zone(3) },
  ]);
  expect(result).toMatchObject({
    ok: true,
    startedAt: "2025-01-01T00:00:00.000Z",
    outputs: [{ action: "create" }, { action: "update" }],
    ...zone(2, "create", "update"),
    totals: { create: 2, update: 2, unchanged: 2 },
  });
});

test.each([
  ["a failure that passed", [output("failed"), output("unchanged")], undefined, true],
  ["a failure that stands", [output("create"), output("failed")], undefined, false],
  ["a pass cut short", [output("unchanged")], output("failed"), true],
  ["a failure before a pass cut short", [output("held")], output("unchanged"), false],
])("the verdict after %s", async (_, passes, cutShort, ok) => {
  expect((await lingerThrough(passes, cutShort)).result.ok).toBe(ok);
});

test("of a pass cut short, only the writes count", async () => {
  const { result, logged } = await lingerThrough([zone(0)], {
    ...output("failed"),
    ...zone(0, "delete", "failed"),
  });
  expect(logged).toEqual(["record delete"]);
  expect(result.totals).toMatchObject({ delete: 1, failed: 0 });
});
