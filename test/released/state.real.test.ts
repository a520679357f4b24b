// Clusters' last known state. A changed key, digest or field shows as a write, or as a stand-in that differs.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { actions, open, recorded } from "./open.ts";
import { zonesIn } from "./recording.ts";
import { timeAt } from "./stage.ts";

const ofObjects = ({ problems }) => problems.filter(({ source }) => source.startsWith("paris: "));

test("a pass is idle, and the state then stands in with the same records and reports", async () => {
  const stage = await open("state");
  stage.minute += 60;
  const read = await stage.json("sync");
  expect(stage.writes()).toEqual([]);
  expect(ofObjects(read)).toHaveLength(9);

  stage.refused.add("/paris");
  const unread = await stage.json("plan");
  expect(unread.unread).toMatchObject([{ cluster: "paris", standsIn: true }]);
  for (const part of ["outputs", "zones", "pools"]) expect(unread[part]).toEqual(read[part]);
  expect(ofObjects(unread)).toEqual(ofObjects(read));
});

test("the state alone gives what its clusters gave", async () => {
  async function fromScratch(...refused: string[]) {
    const stage = await open("state", ({ zones }) => zones.map(({ sets }) => sets.splice(0)));
    rmSync(join(stage.folder, "out/nodes.txt"));
    for (const path of refused) stage.refused.add(path);
    await stage.json("sync");
    return { file: stage.read("out/nodes.txt"), zones: zonesIn(stage) };
  }
  const [read, unread] = await Promise.all([fromScratch(), fromScratch("/paris", "/lyon")]);
  expect(unread).toEqual(read);
  expect(unread.file).toBe(recorded("state").files["nodes.txt"].body);
  expect(JSON.stringify(unread.zones)).toMatch(/"alias\.example\.com\.".*"pinned\.example\.com\."/);
});

test("stored doubts and waiting names keep no more than they did", async () => {
  const stage = await open("state");
  stage.refused.add("/paris");
  stage.edit("lyon.yaml", ({ items }) => items.pop());
  stage.edit("kubecast.yaml", ({ clusters, dns }) => {
    clusters.paris.weight = 0;
    dns.deleteAfter = "0s";
    dns.records.splice(1);
  });
  expect(actions(await stage.json("sync"))).toEqual(
    expect.arrayContaining(["delete bad-ttl.example.com TXT", "delete pending.example.com TXT"]),
  );
  const answers = (name: string) => stage.route53.resolve(name, "A").flatMap(({ values }) => values);
  expect(answers("good.example.com")).toEqual(["198.51.100.4"]);
  expect(answers("app.example.com")).toEqual(["203.0.113.1"]);
});

test("an outage that began under the release goes on", async () => {
  const stage = await open("outage");
  stage.minute += 60;
  stage.refused.add("/dublin").add("/lyon/api/v1/nodes");
  const report = await stage.json("sync");
  expect(report.unread).toMatchObject([
    { cluster: "dublin", since: timeAt(1), standsIn: true },
    { cluster: "lyon", since: timeAt(1), standsIn: true },
  ]);
  expect(report.zones).toMatchObject([{ unchanged: 2 }]);
  expect(stage.writes()).toEqual([]);

  const env = { KUBECAST_SCHEDULE: "big", KUBECAST_FUNCTIONS: "render-big" };
  const { lines } = await stage.invoke("render", { dryRun: true }, env);
  expect(lines).toContainEqual(expect.objectContaining({ cluster: "dublin", since: timeAt(2) }));
});
