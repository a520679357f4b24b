import { expect, test } from "vitest";
import { setOptions } from "../../lib/config/schema/routing.ts";
import { packBatches } from "../../lib/dns/apply/batches.ts";
import { fingerprint, type RecordSet, viewOf } from "../../lib/dns/model/record-set.ts";
import { actions, createWorld } from "../support/world.ts";

test("sets that differ in their zone affinity are not alike", () => {
  const near = (LocationId: string): RecordSet => ({
    Name: "a.example.com.",
    Type: "A",
    SetIdentifier: "one",
    AZAffinity: { LocationType: "AvailabilityZone", LocationId },
  });
  expect(fingerprint(near("euw1-az1"))).not.toBe(fingerprint(near("euw1-az2")));
  expect(viewOf(near("euw1-az1")).routing).toBe("az-affinity AvailabilityZone euw1-az1");
});

test.each([
  [{ country: "US", subdivision: "CA" }, true],
  [{ country: "*" }, true],
  [{ country: "*", subdivision: "CA" }, false],
  [{ continent: "NA", subdivision: "CA" }, false],
])("the location %j is valid: %s", (geolocation, valid) => {
  expect(setOptions.safeParse({ setIdentifier: "one", geolocation }).success).toBe(valid);
});

test("a health check that does not exist fails only the name that uses it", async () => {
  const record = (name: string) => ({ name: `${name}.example.com`, type: "A", values: ["192.0.2.1"] });
  const checked = { ...record("b"), setIdentifier: "one", weight: 1, healthCheckId: "deleted" };
  const world = await createWorld({ dns: { records: [record("a"), checked, record("c")] } });
  const report = await world.sync();
  expect(
    actions(report)
      .map((line) => line.split(".")[0])
      .sort(),
  ).toEqual(["create a", "create c", "failed b"]);
  expect(JSON.stringify(report)).toContain("No health check exists with ID deleted");
});

test("two steps of one name never share a batch, whatever lies between them", () => {
  const writes = ["a", "b", "a", "b"].map((name) => ({ name, changes: [], reports: [], needs: [] }));
  expect(packBatches(writes).map((batch) => batch.map(({ name }) => name).join(""))).toEqual(["ab", "ab"]);
});
