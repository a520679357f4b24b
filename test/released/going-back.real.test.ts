// The pause and the journal.
import { expect, test } from "vitest";
import { open, recorded } from "./open.ts";
import { timeAt } from "./stage.ts";

test("a pause stops all writes", async () => {
  const stage = await open("paused");
  stage.minute += 60;
  const report = await stage.json("sync");
  expect(report).toMatchObject({ ok: true, paused: { since: timeAt(0), reason: "bad records" } });
  expect(stage.writes()).toEqual([]);
});

test("a resumed store takes writes, and keeps its flag", async () => {
  const stage = await open("resumed");
  expect(await stage.json("sync", "--only", "dated.txt")).toMatchObject({ ok: true, dryRun: false });
  expect(stage.writes()).toContain("dated.txt");
  expect(stage.writes()).not.toContain("_kubecast/pause.json");
});

test("the journal shows the entries of adopt, sync and release whole", async () => {
  const stage = await open("journal");
  const entries = Object.entries(recorded("journal").files).map(([key, { body }]) => ({
    key,
    ...JSON.parse(body),
  }));
  expect(entries.map(({ by }) => by)).toEqual(["adopt", "sync", "sync", "release"]);
  expect(await stage.json("journal")).toMatchObject({ entries, problems: [] });

  const recent = await stage.json("journal", "--since", "90s", "--name", "app.example.com");
  expect(recent.entries).toMatchObject([{ key: entries[2].key, changes: [entries[2].changes[0]] }]);
});
