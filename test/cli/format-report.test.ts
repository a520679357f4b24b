import { describe, expect, test } from "vitest";
import { coloured, plain } from "../../lib/cli/format/colour.ts";
import { formatMarkdown } from "../../lib/cli/format/markdown.ts";
import { formatReport, hasChanges } from "../../lib/cli/format/report.ts";
import { planPage } from "../../lib/cli/html/page.ts";
import type { RecordChange } from "../../lib/dns/model/report.ts";
import type { Report, Totals } from "../../lib/pass/report.ts";

const zero = { create: 0, update: 0, delete: 0, unchanged: 0, skipped: 0, held: 0, failed: 0, warnings: 0 };

function report(fields: Partial<Report>, totals: Partial<Totals> = {}): Report {
  const empty = { outputs: [], zones: [], pools: [], problems: [], totals: { ...zero, ...totals } };
  const startedAt = "2026-01-01T00:00:00.000Z";
  return { version: 1, ok: true, dryRun: true, startedAt, store: "/project/out", ...empty, ...fields };
}

const zone = (...changes: Partial<RecordChange>[]) => ({
  name: "example.com",
  id: "Z1",
  private: false,
  unchanged: 0,
  changes: changes.map(
    (change): RecordChange => ({
      action: "update",
      name: "a.example.com",
      type: "A",
      sources: [],
      ...change,
    }),
  ),
});

const format = (subject: Report, paint = plain) =>
  formatReport(subject, { paint, cwd: "/project", syncCommand: "kubecast sync -c prod.yaml" });
const addresses = (first: number, count: number) => Array.from({ length: count }, (_, n) => `::${first + n}`);
const diff = "--- a/ips\n+++ b/ips\n@@ -1,2 +1,2 @@\n same\n--- old\n+++ new\n";

test("a plan shows diffs, values, sources, reasons, the approve command and totals", () => {
  const changes = zone(
    { action: "create", after: { ttl: 60, values: ["192.0.2.1", "192.0.2.2"] }, sources: ["dns.records[0]"] },
    { action: "skip", name: "b.example.com", before: { values: ["alias lb."] }, reason: "due in 90s" },
    { action: "held", name: "c.example.com", before: { ttl: 5, values: ["192.0.2.3"] } },
  );
  const subject = report(
    {
      outputs: [
        { key: "ips", action: "update", bytes: 12, diff },
        { key: "quiet", action: "unchanged", bytes: 1 },
        { key: "bad", action: "failed", reason: "bad.hbs:2: no such helper\ndid you mean join?" },
      ],
      zones: [
        { ...changes, held: { digest: "ab12", names: ["c.example.com"], reason: "too many" } },
        { ...zone(), name: "idle.example" },
        { ...zone(), name: "corp.example", id: undefined, private: true, error: "access denied" },
      ],
      problems: [{ level: "warning", source: "pool edge", message: "3 nodes are NotReady" }],
    },
    { create: 1, update: 1, unchanged: 1, skipped: 1, held: 1, failed: 2, warnings: 1 },
  );
  expect(format(subject)).toBe(`Files in out
  ~ update ips (12 B)
      @@ -1,2 +1,2 @@
       same
      --- old
      +++ new
  ! failed bad
      bad.hbs:2: no such helper
      did you mean join?

Zone example.com (Z1)
  + create a.example.com A (ttl 60) from dns.records[0]
      192.0.2.1, 192.0.2.2
  = skip b.example.com A
      alias lb.
      due in 90s
  ! held c.example.com A (ttl 5)
      192.0.2.3
  Deleting 1 name needs approval: too many
      kubecast sync -c prod.yaml --approve ab12

Private zone corp.example
  ! failed
      access denied

warning: pool edge: 3 nodes are NotReady

Plan: 1 to create, 1 to update, 1 unchanged, 1 skipped, 1 held, 2 failed, 1 warning.
`);
});

test("a sync speaks in the past", () => {
  const outputs = [{ key: "ips", action: "create" as const, bytes: 3 }];
  expect(format(report({ dryRun: false, store: "s3://b/p", outputs }, { create: 1 }))).toBe(
    "Files in s3://b/p\n  + created ips (3 B)\n\nSync: 1 created.\n",
  );
});

test("an idle pass is one line", () => {
  const idle = report({ zones: [zone()] }, { unchanged: 4 });
  expect([format(idle), hasChanges(idle)]).toEqual(["Plan: no changes, 4 unchanged.\n", false]);
});

test("a release is a change", () => {
  expect(hasChanges(report({ zones: [zone({ action: "release" })] }))).toBe(true);
});

test.each([
  ["00:00:45.900", "45s"],
  ["00:02:01.000", "2m"],
  ["01:00:03.000", "1h"],
  ["01:30:00.000", "1h30m"],
])("a deletion that is due at %s is a change in every format", (time, wait) => {
  const later = { action: "delete-later", before: { values: ["192.0.2.1"] } } as const;
  const subject = report({ zones: [zone({ ...later, deleteAt: `2026-01-01T${time}Z` })] }, { skipped: 1 });
  const context = { cwd: "/project", syncCommand: "kubecast sync" };
  expect(hasChanges(subject)).toBe(true);
  for (const text of [format(subject), formatMarkdown(subject, context), planPage(subject, context)]) {
    expect(text).toContain(` to delete, after ${wait}`);
    expect(text).toContain("- delete later");
    expect(text).not.toMatch(/no changes|skipped/i);
  }
  expect(format({ ...subject, dryRun: false })).toContain(`Sync: 1 to delete, after ${wait}.`);
});

describe("an update", () => {
  test.each<[string, Partial<RecordChange>, string[]]>([
    [
      "of a few values shows both lists",
      { before: { ttl: 60, values: ["::1", "::2"] }, after: { ttl: 60, values: ["::2"] } },
      ["(ttl 60)", "::1, ::2 → ::2"],
    ],
    [
      "of many values shows what left and came",
      { before: { ttl: 60, values: addresses(1, 400) }, after: { ttl: 60, values: addresses(3, 399) } },
      ["(ttl 60)", "400 → 399 values", "- ::1, ::2", "+ ::401"],
    ],
    [
      "of settings alone shows the values once",
      {
        setIdentifier: "paris",
        before: { ttl: 60, values: addresses(1, 400) },
        after: { ttl: 30, values: addresses(1, 400), routing: "weight 1" },
      },
      ["(set paris, ttl 60 → 30, none → weight 1)", "::1, ::2, ::3, ::4, ::5, ::6 and 394 more"],
    ],
  ])("%s", (_, change, lines) => {
    expect(format(report({ zones: [zone(change)] }, { update: 1 }))).toBe(
      `Zone example.com (Z1)\n  ~ update a.example.com A ${lines.join("\n      ")}\n\nPlan: 1 to update.\n`,
    );
  });
});

test("a diff is coloured line by line", () => {
  const text = format(report({ outputs: [{ key: "ips", action: "update", diff }] }), coloured);
  expect(text.split("\n").slice(2, 6)).toEqual([
    "      \u001b[36m@@ -1,2 +1,2 @@\u001b[39m",
    "       same",
    "      \u001b[31m--- old\u001b[39m",
    "      \u001b[32m+++ new\u001b[39m",
  ]);
});

test("no field can move the cursor, reorder text or start a line of its own", () => {
  const text = "x\u001b[2J\u009b\u202e\r\nforged";
  const view = { values: [text], routing: text };
  const change = { name: text, type: text, setIdentifier: text, sources: [text], reason: text, after: view };
  const held = { digest: text, names: [text], reason: text };
  const output = format(
    report({
      store: text,
      outputs: [{ key: text, action: "update", reason: text, diff: `@@\n+${text}` }],
      zones: [{ ...zone(change), name: text, id: text, error: text, held }],
      problems: [{ level: "error", source: text, message: text }],
    }),
  );
  expect(output).toMatch(/^[ -~\n]+$/);
  expect(output).not.toMatch(/^forged/m);
  expect(output).toContain("+x\\u001b[2J\\u009b\\u202e\\r\n");
});
