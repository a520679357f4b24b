// What the release left in Route 53: markers, balanced hosts' inner names, and caller references.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { actions, open, recorded } from "./open.ts";
import { zonesIn } from "./recording.ts";

const { zones, checks } = recorded("markers");
const held = [1, 2, 3, 4, 5].map((n) => `held old${n}.example.org TXT`);
const withoutSets = (recording) => Object.assign(recording, { zones: [{ ...zones[0], sets: [] }] });

test("a pass changes no record, marker or health check", async () => {
  const stage = await open("markers");
  stage.minute += 59;
  const report = await stage.json("sync");
  expect(actions(report)).toEqual(["delete-later old.example.com TXT", ...held]);
  expect(report).toMatchObject({ problems: [], totals: { unchanged: 42 } });
  expect(stage.writes()).toEqual([]);
});

test("gone= ends a wait, held= keeps a hold that new names would dilute, and rev= goes on", async () => {
  const stage = await open("markers");
  stage.minute += 60;
  stage.edit("kubecast.yaml", ({ dns: { records } }) => {
    records.find(({ name }) => name === "edge.example.com").ttl = 30;
    for (let n = 0; n < 20; n++)
      records.push({ name: `new${n}.example.org`, type: "TXT", values: ["hello"] });
  });
  expect(actions(await stage.json("sync"))).toContain("delete old.example.com TXT");
  // The new names count only once they are published.
  const report = await stage.json("plan");
  expect(actions(report)).toEqual(held);
  // The digest is the one that the release prints, and that someone may be about to approve.
  expect(report.zones[1].held).toMatchObject({
    digest: "0e2497607a98",
    reason: expect.stringContaining("5 of 6"),
  });
  expect(JSON.stringify(zonesIn(stage))).toContain("name=edge.example.com rev=2 ");
});

test("from= keeps the values of a cluster that is unread and has no state", async () => {
  const stage = await open("markers");
  rmSync(join(stage.folder, "ohio.yaml"));
  expect(actions(await stage.json("sync"))).toContain("held b.example.org A");
  for (const [index, { sets }] of zonesIn(stage).entries())
    expect(sets).toEqual(expect.arrayContaining(zones[index].sets));
});

test("a digest tells that someone has edited a record", async () => {
  const stage = await open("markers", ({ zones: [{ sets }] }) => {
    sets.find(({ Name }) => Name === "old.example.com.").TTL = 61;
  });
  stage.minute += 60;
  expect(actions(await stage.json("sync"))).toContain("release old.example.com TXT");
});

test("a pass beside one of the release asks for the same checks and zone, so that none is made twice", async () => {
  const stage = await open("markers", (recording) => withoutSets(recording).checks.splice(0));
  await stage.json("sync");
  const references = (list) => list.map(({ CallerReference }) => CallerReference).sort();
  expect(references(stage.route53.healthChecks.all())).toEqual(references(checks));
  expect(zonesIn(stage)[1].callerReference).toBe(zones[1].callerReference);
});

test.each([
  [89, undefined],
  [91, { create: 0, update: 0, delete: 2 }],
])(
  "checks that were never attached are used, and the rest go by their hour: minute %i",
  async (minute, counts) => {
    const stage = await open("markers", withoutSets);
    stage.minute = minute;
    stage.edit("kubecast.yaml", ({ dns }) => delete dns.balance[0].healthCheck);
    const report = await stage.json("plan", "--only", "example.com");
    expect([report.ok, report.zones[0].healthChecks]).toEqual([true, counts]);
  },
);
