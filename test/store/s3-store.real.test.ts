import { expect, test } from "vitest";
import { openStore } from "../../lib/store/open.ts";
import { awsEnv, createBucket, describeWithServers } from "../support/bed.ts";
import { signal, testStoreContract, write } from "./store-contract.ts";

describeWithServers("an S3 store", () => {
  Object.assign(process.env, awsEnv());
  testStoreContract(async () => openStore(`s3://${await createBucket()}/prod/`));

  test("names a bucket that does not exist", async () => {
    const writing = openStore("s3://never-made").put("a", write("x", { expected: '"1"' }), signal);
    await expect(writing).rejects.toThrow("the bucket never-made does not exist");
  });
});
