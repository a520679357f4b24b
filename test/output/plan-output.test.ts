import { inspect } from "node:util";
import { expect, test, vi } from "vitest";
import { contentTypeOf, syntaxOf } from "../../lib/output/content-type.ts";
import { planOutput } from "../../lib/output/plan-output.ts";
import type { StoredObject } from "../../lib/store/store.ts";
import { sha256 } from "../../lib/util/digest.ts";
import { Held } from "../../lib/util/errors.ts";

const then = "2030-01-01T00:00:00.123Z";
const now = new Date("2031-01-01T00:00:00Z");
const stored: StoredObject = { version: "v", sha256: sha256(`a ${then}`), timestamp: then, secret: false };

function plan(
  text: string,
  options: { key?: string; stored?: StoredObject; secret?: boolean; allowEmpty?: boolean },
) {
  const { key = "a.txt", stored, secret = false, allowEmpty = false } = options;
  const render = vi.fn(async (at: Date) => ({
    result: Buffer.from(text.replace("@", at.toISOString())),
    fromEnv: [],
    secret,
    volatile: false,
  }));
  const config = { template: "t", allowEmpty, allowSecrets: secret };
  return { render, result: planOutput({ key, config, stored, now, render }) };
}

test.each([
  ["only the time differs", "a @", { stored }, "unchanged", 1],
  ["nothing is stored", "a @", {}, "create", 1],
  ["another tool wrote it", "a @", { stored: { version: "v", secret: false } }, "update", 1],
  ["its timestamp is damaged", "a @", { stored: { ...stored, timestamp: "?" } }, "update", 1],
  ["the content differs", "b @", { stored }, "update", 2],
  ["it has become secret", "a @", { stored, secret: true }, "update", 2],
  ["its type differs", "a @", { stored: { ...stored, contentType: "text/csv" } }, "update", 2],
  ["empty JSON is allowed", "", { key: "a.json", allowEmpty: true }, "create", 1],
  ["YAML has several documents", "a: !Ref b\n---\nc: 1", { key: "a.yml" }, "create", 1],
])("where %s", async (_, text, options, action, renders) => {
  const { render, result } = plan(text, options);
  expect((await result).action).toBe(action);
  expect(render).toHaveBeenCalledTimes(renders);
});

test("an update carries the present time and the observed version", async () => {
  const timestamp = now.toISOString();
  const body = Buffer.from(`é ${timestamp}`);
  expect(await plan("é @", { stored }).result).toEqual({
    action: "update",
    sha256: sha256(body),
    bytes: 27,
    fromEnv: [],
    volatile: false,
    write: { body, contentType: "text/plain; charset=utf-8", timestamp, secret: false, expected: "v" },
  });
});

test.each(["", " \r\n\t"])("holds %j", async (text) => {
  await expect(plan(text, { stored }).result).rejects.toThrow(Held);
});

test.each([
  ["a.json", "[hunter2]", "not valid JSON"],
  ["a.YAML", "a: |hunter2", "not valid YAML (a.YAML:1:5"],
])("refuses a broken %s without quoting a Secret", async (key, text, message) => {
  for (const secret of [false, true])
    await expect(plan(text, { key, secret }).result).rejects.toThrow(message);
  expect(await plan(text, { key, secret: true }).result.catch(inspect)).not.toContain("hunter2");
});

test.each([
  ["hosts.map", undefined, "text/plain; charset=utf-8", false],
  ["json", undefined, "text/plain; charset=utf-8", false],
  ["a/INDEX.HTML", undefined, "text/html; charset=utf-8", true],
  ["a.svg", undefined, "image/svg+xml", true],
  ["status", "Text/HTML; charset=utf-8", "Text/HTML; charset=utf-8", true],
  ["a.html", "text/plain", "text/plain", true],
])("types %s with contentType %s", (key, contentType, type, escaped) => {
  expect([contentTypeOf(key, { contentType }), syntaxOf(key, { contentType }) === "markup"]).toEqual([
    type,
    escaped,
  ]);
});
