import { expect, test } from "vitest";
import { configFrom } from "../../lib/config/load.ts";
import { functionDefinition } from "../../lib/deploy/functions.ts";
import { checkLinger } from "../../lib/deploy/schedule.ts";
import { parseSettings } from "../../lib/deploy/settings.ts";
import { lingerTimes, passDeadline } from "../../lib/lambda/timing.ts";

function deployed(name, settings, linger = true) {
  const config = configFrom({ linger }, "/p/kubecast.yaml");
  const { timeout, environment } = functionDefinition(name, parseSettings(settings), config);
  return [timeout, environment.KUBECAST_PERIOD];
}

test.each([
  [{}, 65, "60s"],
  [{ schedule: "rate(14 minutes)" }, 845, "840s"],
  [{ schedule: "cron(* * * * ? *)" }, 65, "60s"],
  [{ schedule: "cron(2/5 * ? * * *)" }, 305, "300s"],
  [{ schedule: "cron(*/10 * * * ? *)" }, 605, "600s"],
  [{ timeout: 120 }, 120, "60s"],
  [{ schedule: false }, 55, undefined],
])("%j gives a timeout of %i and the period %s", (settings, timeout, period) => {
  checkLinger(parseSettings(settings));
  expect(deployed("dns", settings)).toEqual([timeout, period]);
});

test("plan, and a config without linger, keep the timeout of one pass", () => {
  expect(deployed("plan", {})).toEqual([55, undefined]);
  expect(deployed("render", {}, false)).toEqual([55, undefined]);
});

test("the derived timeout does not shorten the stay", () => {
  const [timeout] = deployed("render", {});
  expect(lingerTimes(0, 60_000, passDeadline(0, Number(timeout) * 1000))).toEqual(lingerTimes(0, 60_000));
});

test.each([
  "rate(15 minutes)",
  "rate(1 hour)",
  "cron(0/7 * * * ? *)",
  "cron(0/0 * * * ? *)",
  "cron(30/5 * * * ? *)",
  "cron(0 * * * ? *)",
  "cron(* 8-18 * * ? *)",
  "cron(* * ? * MON-FRI *)",
])("%s cannot be covered", (schedule) => {
  expect(() => checkLinger(parseSettings({ schedule }))).toThrow(`linger cannot cover ${schedule}`);
});

test("a timeout below the stay is refused", () => {
  expect(() => checkLinger(parseSettings({ timeout: 55 }))).toThrow("linger needs 65 seconds");
});
