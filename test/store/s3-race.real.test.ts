// Real writers race on MinIO, since moto does not check a condition and write in one step.
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runPass } from "../../lib/pass/pass.ts";
import { openStore } from "../../lib/store/open.ts";
import { sha256 } from "../../lib/util/digest.ts";
import { LostRace } from "../../lib/util/errors.ts";
import { describeWithServers } from "../support/bed.ts";
import { node } from "../support/objects.ts";
import { startMinio } from "../support/servers.ts";
import { createWorld } from "../support/world.ts";
import { signal, write } from "./store-contract.ts";

describeWithServers("writers that race on S3", () => {
  let minio: Awaited<ReturnType<typeof startMinio>>;
  beforeAll(async () => {
    minio = await startMinio();
    Object.assign(process.env, minio.env);
    await new S3Client({ forcePathStyle: true }).send(new CreateBucketCommand({ Bucket: "race" }));
  });
  afterAll(() => minio?.stop());

  test("of eight that observed the same, one creates or replaces the object", async () => {
    const stores = Array.from({ length: 8 }, () => openStore("s3://race/one"));
    let expected: string | undefined;
    for (let round = 0; round < 10; round++) {
      const results = await Promise.allSettled(
        stores.map((store, writer) => store.put("key", write(`${round} ${writer}`, { expected }), signal)),
      );
      const losses = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
      expect(losses).toEqual(Array(7).fill(expect.any(LostRace)));
      const body = `${round} ${results.findIndex(({ status }) => status === "fulfilled")}`;
      const stored = await stores[0].get("key", signal);
      expect(stored).toMatchObject({ body, sha256: sha256(body) });
      expected = stored?.version;
    }
  });

  test("a pass that is overtaken reads the cluster again, and leaves the newer file", async () => {
    const outputs = { ips: { template: "ips.hbs", pool: "edge" } };
    const world = await createWorld(
      { store: "s3://race/passes", pools: { edge: {} }, outputs },
      { "ips.hbs": "{{#each pool.allIPs}}{{this}}{{/each}}" },
    );
    const moveTo = (ip) => {
      world.clusters.main = [node("n", { external: [ip] })];
    };
    moveTo("192.0.2.1");
    await world.sync();

    moveTo("192.0.2.2");
    const slow = world.runtime();
    const put = slow.store.put.bind(slow.store);
    slow.store.put = async (key, ...rest) => {
      if (key === "ips") {
        moveTo("192.0.2.3");
        await world.sync();
      }
      return put(key, ...rest);
    };
    expect(await runPass(slow).finally(slow.close)).toMatchObject({
      ok: true,
      outputs: [{ action: "unchanged" }],
    });
    expect((await openStore("s3://race/passes").get("ips", signal))?.body).toBe("192.0.2.3");
  });
});
