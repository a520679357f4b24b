// The release counted 127.0.0.1 out, and one failure of two against 127.0.0.2.
import { expect, test } from "vitest";
import { open } from "./open.ts";

test("a failure within the interval is not counted again, and the next is the second", async () => {
  const stage = await open("probes");
  stage.refused.add("/healthz");
  expect(await stage.json("sync")).toMatchObject({ ok: true, totals: { unchanged: 1 } });
  expect(stage.writes()).toEqual([]);

  stage.minute++;
  // With both unhealthy, both are answered.
  expect((await stage.json("plan")).zones[0].changes).toMatchObject([
    { before: { values: ["127.0.0.2"] }, after: { values: ["127.0.0.1", "127.0.0.2"] } },
  ]);
});
