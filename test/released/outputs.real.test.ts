// A rewritten output reloads every proxy that pulls it, so an upgrade must render the same bytes.
import { chmodSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeWithServers } from "../support/bed.ts";
import { open, recorded } from "./open.ts";
import { timeAt } from "./stage.ts";

async function expectIdle(name: string, unchanged: number) {
  const stage = await open(name);
  stage.minute += 60;
  const report = await stage.json("sync");
  expect(report).toMatchObject({ ok: true, totals: { unchanged } });
  expect(stage.writes()).toEqual([]);
  return report;
}

async function expectPulled(stage, store: string) {
  const files = ["users.txt", "dated.txt"].map((key) => ({ source: `${store}/${key}`, dest: key }));
  for (const { dest } of files) writeFileSync(join(stage.folder, dest), "", { mode: 0o700 });
  writeFileSync(join(stage.folder, "pull.yaml"), JSON.stringify({ files }));
  expect(await stage.json("pull", "-c", "pull.yaml", "--once")).toMatchObject({ ok: true });
  expect(
    files.map(({ dest }) => [stage.read(dest), statSync(join(stage.folder, dest)).mode & 0o777]),
  ).toEqual([
    ["admin:not-a-password\n", 0o600],
    [`# ${timeAt(1)}\nport 8080\n`, 0o700],
  ]);
}

test("a sync over the release's examples rewrites nothing", () => expectIdle("examples", 14));

test("a sync over Go templates' and Secrets' files rewrites nothing", () =>
  expectIdle("outputs-in-folder", 7));

test("a folder's metadata also describes the content before the last write", async () => {
  const stage = await open("outputs-in-folder", ({ files }) => {
    // As a crash between the metadata and the file leaves it.
    files["dated.txt"].body = `# ${timeAt(0)}\nport 80\n`;
  });
  stage.edit("kubecast.yaml", ({ vars }) => Object.assign(vars, { port: 80 }));
  const { outputs } = await stage.json("sync", "--only", "dated.txt");
  expect([outputs, stage.writes()]).toMatchObject([[{ action: "unchanged" }], []]);
});

test("a folder's metadata keeps a Secret out of the diff, whatever the file's mode", async () => {
  const stage = await open("outputs-in-folder");
  chmodSync(join(stage.folder, "out/users.txt"), 0o644);
  stage.edit("kubecast.yaml", (config) => {
    config.outputs = { "index.html": { template: "dated.hbs" }, "users.txt": { template: "dated.hbs" } };
  });
  const { stdout } = await stage.cli("plan");
  expect(stdout).toContain("-<p>WEB");
  expect(stdout).toContain("update users.txt");
  expect(stdout).not.toContain("not-a-password");
});

test("pull installs a folder's files", async () => expectPulled(await open("outputs-in-folder"), "out"));

describeWithServers("in S3", () => {
  test("a sync rewrites nothing, and a pin holds although its template gives other content", async () => {
    const { outputs } = await expectIdle("outputs-in-s3", 7);
    const version = recorded("outputs-in-s3").objects["prod/backends.cfg"].Metadata["pinned-version"];
    expect(outputs.filter(({ pinned }) => pinned)).toMatchObject([
      { key: "backends.cfg", pinned: { version, since: timeAt(2) } },
    ]);
  });

  test("pull installs the objects", async () => {
    const stage = await open("outputs-in-s3");
    await expectPulled(stage, `s3://${stage.bucket.name}/prod`);
  });
});
