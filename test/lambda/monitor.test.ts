import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { passHandler } from "../../lib/lambda/handler.ts";
import { readStatuses } from "../../lib/status/stored.ts";
import { openStore } from "../../lib/store/open.ts";
import { createWatcher } from "../../lib/watch/watcher.ts";
import { tempProject } from "../support/project.ts";
import { report } from "./reports.ts";

vi.mock("../../lib/watch/watcher.ts", () => ({ createWatcher: vi.fn() }));

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function deployment(config: string) {
  const folder = tempProject({ "kubecast.yaml": config });
  vi.stubEnv("LAMBDA_TASK_ROOT", folder);
  vi.stubEnv("POWERTOOLS_LOG_LEVEL", "SILENT");
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  return {
    statuses: () => readStatuses(openStore(join(folder, "out")), AbortSignal.timeout(20_000)),
    metrics: () => write.mock.calls.map(([line]) => JSON.parse(String(line))),
  };
}

test("a lingering function stores its status before it ends, and counts every pass", async () => {
  const { statuses, metrics } = deployment("linger: true\noutputs: { a: { template: a.hbs } }");
  vi.stubEnv("KUBECAST_PERIOD", "60s");
  const pass = (action) => report({ outputs: [{ key: "a", action }] });
  vi.mocked(createWatcher).mockReturnValue({
    async run({ onReport }) {
      onReport(pass("create"), false);
      await vi.waitFor(async () => expect(await statuses()).toHaveLength(1), 20_000);
      onReport(pass("update"), false);
      onReport(pass("failed"), true);
    },
    tokenExpiry: () => ({ paris: new Date(0) }),
    close() {},
  });
  await passHandler({ parts: ["outputs"] })({ source: "aws.events", "detail-type": "Scheduled Event" });
  expect(metrics()).toMatchObject([
    { function: "render", Passes: 2, Changes: 2, Failures: 0 },
    { cluster: "paris", TokenLifetime: 0 },
  ]);
  expect((await statuses())[0].report?.totals).toMatchObject({ create: 1, update: 1, failed: 0 });
});

test("the status of a schedule is shown until the schedule is removed", async () => {
  const { statuses } = deployment("vars: {}");
  const names = async () => (await statuses()).map((status) => status.function);
  vi.stubEnv("KUBECAST_FUNCTIONS", "render,render-x");
  for (const schedule of ["x", ""]) {
    vi.stubEnv("KUBECAST_SCHEDULE", schedule);
    await passHandler({ parts: ["outputs"] })({});
  }
  expect(await names()).toEqual(["render", "render-x"]);
  vi.stubEnv("KUBECAST_FUNCTIONS", "");
  await passHandler({ parts: ["outputs"] })({});
  expect(await names()).toEqual(["render"]);
});
