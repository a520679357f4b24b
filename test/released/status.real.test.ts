// When the release stored these, the webhook refused, lyon was unread and a Service had no address.
import { expect, test } from "vitest";
import { describeWithServers } from "../support/bed.ts";
import { open, recorded } from "./open.ts";
import { invokeSplit } from "./stage.ts";

const { objects } = recorded("status");
const stored = (name: string) => JSON.parse(objects[`prod/_kubecast/status/${name}.json`].Body);
const unsent = (name: string) => stored(name).outbox.map(({ notice }) => notice);

describeWithServers("the functions' status", () => {
  test("kubecast status shows all of it", async () => {
    const stage = await open("status");
    stage.minute += 14;
    const shown = ["render", "render-big", "dns", "rotate"].map((name) => {
      const { at, staleAt, report, error, outbox } = stored(name);
      const fields = { at, staleAt, report, error, unsentNotices: outbox.length || undefined };
      return { function: name, stale: name !== "rotate", ...JSON.parse(JSON.stringify(fields)) };
    });
    expect((await stage.json("status")).functions).toMatchObject(shown);
  });

  test("with nothing changed no function writes, and a name's wait goes on", async () => {
    const stage = await open("status");
    stage.minute += 5;
    stage.refused.add("/webhook").add("/lyon");
    const { render, big, dns } = await invokeSplit(stage);
    expect([render.result.ok, big.error, dns.result.ok]).toEqual([
      true,
      expect.stringContaining("lyon"),
      true,
    ]);
    expect(dns.lines).toContainEqual(expect.objectContaining({ LongestWithoutAddress: 300 }));
    expect(stage.writes()).toEqual([]);
  });

  test("unsent notices go out as they were, and a stored fault is no news", async () => {
    const stage = await open("status");
    stage.minute += 5;
    stage.refused.add("/lyon");
    await invokeSplit(stage);
    const notices = stage.notices.toSorted((a, b) => `${a.event}`.localeCompare(`${b.event}`));
    expect(notices).toMatchObject([{ event: "failed" }, { event: "published" }]);
    expect(notices).toMatchObject([...unsent("render-big"), ...unsent("render")]);
  });
});
