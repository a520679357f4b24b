import { expect, test } from "vitest";
import { describeFailure, findingEntries, finishedEntry } from "../../lib/lambda/log-entries.ts";
import { noTotals, report } from "./reports.ts";

const troubled = report({
  ok: false,
  totals: { ...noTotals, failed: 2, held: 1 },
  problems: [
    { level: "warning", code: "pool-members", source: "pools.edge", message: "3 nodes are NotReady" },
  ],
  outputs: [
    { key: "a.txt", action: "update", diff: "+content" },
    { key: "b.txt", action: "failed", reason: "no such helper" },
  ],
  zones: [
    { name: "example.org", private: false, unchanged: 0, changes: [], error: "not found" },
    {
      name: "example.com",
      private: false,
      unchanged: 0,
      changes: [{ action: "held", name: "a.example.com", type: "A", sources: [] }],
      held: { digest: "1f2e", names: ["a.example.com"], reason: "all names would go" },
    },
  ],
});

const logEntries = (pass) => [...findingEntries(pass), finishedEntry(pass)];

test("an idle pass logs one line", () => {
  expect(logEntries(report({ outputs: [{ key: "a", action: "unchanged" }] }))).toEqual([
    {
      level: "info",
      message: "pass finished",
      fields: { ok: true, dryRun: false, totals: noTotals, pools: [] },
    },
  ]);
});

test("a problem's entry has its code", () => {
  expect(findingEntries(troubled)[0].fields).toMatchObject({ code: "pool-members", source: "pools.edge" });
});

test("each change and problem is logged at its level, without diffs", () => {
  const entries = logEntries(troubled);
  expect(entries.map(({ level, message }) => `${level} ${message}`)).toEqual([
    "warn problem",
    "info output",
    "error output",
    "error zone unread",
    "error deletions held",
    "error record",
    "error pass finished",
  ]);
  expect(entries[1]?.fields).toEqual({ key: "a.txt", action: "update", dryRun: false });
});

test("the error names the digest to approve first, then each fault", () => {
  expect(describeFailure(troubled, "dns-big")).toBe(
    '2 failed, 1 held; example.com: all names would go (to go ahead, invoke dns-big with {"approve":"1f2e"}); b.txt: no such helper; example.org: not found',
  );
});

test("the error stays short however much failed", () => {
  const outputs = [..."abcdefg"].map((key) => ({ key, action: "failed" as const }));
  expect(describeFailure(report({ outputs, totals: { ...noTotals, failed: 7 } }), "render")).toBe(
    "7 failed, 0 held; a: failed; b: failed; c: failed; d: failed; e: failed; 2 more are in the log",
  );
});
