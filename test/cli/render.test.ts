import { expect, test } from "vitest";
import { configFrom } from "../../lib/config/load.ts";
import { renderTarget } from "../../lib/operations/render.ts";

const config = configFrom(
  {
    vars: { port: 80, host: "a" },
    clusters: { paris: {}, dublin: {} },
    pools: { edge: {}, core: { clusters: ["dublin"] } },
    outputs: {
      one: { template: "one.hbs", pool: "edge", cluster: "dublin" },
      edge: { template: "shared.hbs", pool: "edge" },
      core: { template: "shared.hbs", pool: "core" },
    },
  },
  "/project/kubecast.yaml",
);

test("takes the pool and cluster of the template's output, and flags over them", () => {
  expect(renderTarget(config, "/project/one.hbs", {})).toMatchObject({
    cluster: "dublin",
    pool: { name: "edge" },
  });
  const flags = { cluster: "paris", pool: "core", var: ["host=b=c"] };
  expect(renderTarget(config, "/project/one.hbs", flags)).toMatchObject({
    cluster: "paris",
    pool: { name: "core" },
    vars: { port: 80, host: "b=c" },
  });
});

test("a snapshot leaves no live cluster", () => {
  const target = renderTarget(config, "/project/shared.hbs", { pool: "core", snapshot: "/saved.yaml" });
  expect(target.clusters).toEqual({ dublin: { snapshot: "/saved.yaml" } });
  expect(target.cluster).toBe("dublin");
});

test.each([
  [{}, "/project/shared.hbs is used with several pools (edge, core); choose one with --pool"],
  [{ pool: "constructor" }, '--pool: there is no pool "constructor"; choose one of: edge, core'],
  [{ cluster: "rome" }, '--cluster: there is no cluster "rome"; choose one of: paris, dublin'],
  [{ var: ["port"] }, "--var port: expected NAME=VALUE, such as port=8080"],
])("refuses %j", (flags, message) => {
  expect(() => renderTarget(config, "/project/shared.hbs", flags)).toThrow(message);
});
