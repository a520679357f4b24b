import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PutBucketVersioningCommand, S3Client } from "@aws-sdk/client-s3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { S3Objects } from "../../lib/aws/s3.ts";
import { newsOf } from "../../lib/cli/service/pull.ts";
import { configFrom } from "../../lib/config/load.ts";
import { History } from "../../lib/operations/pins.ts";
import { runRelease } from "../../lib/operations/release.ts";
import { withRuntime } from "../../lib/operations/with-runtime.ts";
import { runPass } from "../../lib/pass/pass.ts";
import { Puller } from "../../lib/pull/puller.ts";
import { openStore } from "../../lib/store/open.ts";
import { awsEnv, createBucket, describeWithServers } from "../support/bed.ts";
import { tempProject } from "../support/project.ts";
import { signal } from "./store-contract.ts";

async function bucket(): Promise<string> {
  const Bucket = await createBucket();
  const input = { Bucket, VersioningConfiguration: { Status: "Enabled" as const } };
  await new S3Client({ forcePathStyle: true }).send(new PutBucketVersioningCommand(input));
  return `s3://${Bucket}/prod`;
}

function project(store: string) {
  const folder = tempProject({ "t.hbs": "{{vars.text}}", "none.yaml": "kind: List\nitems: []\n" });
  const shared = {
    store,
    clusters: { a: { snapshot: "none.yaml" } },
    outputs: { out: { template: "t.hbs" } },
  };
  const configOf = (owner?: string, text = "") =>
    configFrom(structuredClone({ ...shared, owner, vars: { text } }), join(folder, "kubecast.yaml"));
  const pass = (owner: string | undefined, text: string, dryRun = false) =>
    withRuntime(configOf(owner, text), (runtime) => runPass(runtime, { dryRun }));
  return {
    folder,
    pass,
    sync: async (owner: string | undefined, text: string) => (await pass(owner, text)).outputs[0],
    release: (owner: string, options: object) =>
      withRuntime(configOf(owner), (runtime) =>
        runRelease(runtime, { names: [], dryRun: false, ...options }),
      ),
    live: () => openStore(store).get("out", signal),
  };
}

describeWithServers("an output", () => {
  Object.assign(process.env, awsEnv());

  describe.each([
    ["S3", bucket],
    ["a folder", async () => tempProject()],
  ])("in %s", (_, newStore) => {
    test("is claimed by its next write, and then refused to every other owner", async () => {
      const { sync, live } = project(await newStore());
      await sync(undefined, "one");
      expect(await sync("prod", "one")).toMatchObject({ action: "unchanged" });
      expect((await live())?.owner).toBeUndefined();
      expect(await sync("prod", "two")).toMatchObject({ action: "update" });
      for (const owner of ["staging", undefined]) {
        const reason = expect.stringMatching(/belongs to the owner prod.*kubecast release --output out/);
        expect(await sync(owner, "three")).toMatchObject({ action: "failed", reason });
      }
      expect(await live()).toMatchObject({ body: "two", owner: "prod" });
    });

    test("is handed over by its owner alone", async () => {
      const { sync, release, live } = project(await newStore());
      await sync("prod", "one");
      expect(await release("staging", { outputs: ["out"] })).toMatchObject({ ok: false });
      expect(await release("prod", { names: "all", to: "next", dryRun: true })).toMatchObject({
        outputs: ["out"],
      });
      expect((await live())?.owner).toBe("prod");
      await release("prod", { names: "all", to: "next" });
      expect(await sync("next", "one")).toMatchObject({ action: "unchanged" });
      expect(await sync("prod", "one")).toMatchObject({ action: "failed" });
      await release("next", { outputs: ["out"] });
      expect(await sync("third", "two")).toMatchObject({ action: "update" });
    });

    test("that is released after it left the config is reported by a running pull, until it returns", async () => {
      const store = await newStore();
      const { sync, folder } = project(store);
      await sync("prod", "one");
      const puller = new Puller({});
      const files = [{ source: `${store}/out`, dest: join(folder, "pulled") }];
      const config = { files, interval: 1000, timeout: 1000 };
      const poll = async () => (await puller.poll(config, signal)) ?? [];
      const before = await poll();
      const without = configFrom({ owner: "prod", store }, join(folder, "kubecast.yaml"));
      await withRuntime(without, (runtime) =>
        runRelease(runtime, { names: [], outputs: ["out"], dryRun: false }),
      );
      const after = await poll();
      expect(newsOf(after, before)).toEqual([
        { level: "warning", message: expect.stringContaining("was retired") },
      ]);
      expect(newsOf(await poll(), after)).toEqual([]);
      await sync("prod", "one");
      expect((await poll())[0]).toMatchObject({ action: "unchanged", retired: undefined });
    });
  });

  test("keeps its owner through a pin of an older version, which hides no broken template", async () => {
    const store = await bucket();
    const { sync, pass, live, folder } = project(store);
    await sync(undefined, "one");
    await sync("prod", "two");
    const history = new History(store, "out");
    await history.pin((await history.list()).versions[1]?.version, new Date());
    expect((await pass("prod", "two")).problems).toHaveLength(1);
    writeFileSync(join(folder, "t.hbs"), "{{#if}");
    expect(await pass("prod", "two")).toMatchObject({
      ok: true,
      outputs: [{ action: "unchanged" }],
      problems: [{}, { level: "warning", message: expect.stringMatching(/without its pin.*t\.hbs/s) }],
    });
    await history.unpin();
    expect(await live()).toMatchObject({ body: "one", owner: "prod" });
  });

  test("in a bucket that does not exist fails a plan, and one that exists costs no look at the bucket", async () => {
    expect(await project("s3://never-made").pass("prod", "one", true)).toMatchObject({
      ok: false,
      outputs: [
        { action: "failed", reason: expect.stringContaining("the bucket never-made does not exist") },
      ],
    });
    const { sync } = project(await bucket());
    await sync("prod", "one");
    const looks = vi.spyOn(S3Objects.prototype, "requireBucket");
    onTestFinished(() => looks.mockRestore());
    await sync("prod", "one");
    expect(looks).not.toHaveBeenCalled();
  });
});
