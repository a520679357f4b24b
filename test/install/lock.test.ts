// The claims here are made by hand, as a released kubecast makes them.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { fileClaim, folderClaim, takeLock } from "../../lib/util/lock.ts";
import { tempProject } from "../support/project.ts";

describe.each([
  {
    kind: "file",
    claim: async () => fileClaim(0o600),
    rival: randomUUID(),
    seconds: 5,
    name: /^[\da-f-]{36}$/,
  },
  {
    kind: "folder",
    claim: folderClaim,
    rival: "run-0a1b2c3d-1-0a1b2c3d",
    seconds: 30,
    name: /^run-\w{8}-\d+-\w{8}$/,
  },
])("a $kind claim", ({ kind, claim, rival, seconds, name }) => {
  function claimedAgo(age: number): string {
    const folder = tempProject({ [kind === "file" ? rival : `${rival}/next`]: "" });
    const then = Date.now() / 1000 - age;
    fs.utimesSync(join(folder, rival), then, then);
    return folder;
  }

  test("waits for a rival, and leaves nothing when it gives up", async () => {
    const folder = claimedAgo(0);
    await expect(takeLock(folder, await claim(), AbortSignal.timeout(200))).rejects.toThrow("timeout");
    expect(fs.readdirSync(folder)).toEqual([rival]);
  });

  test(`replaces one that is over ${seconds} seconds old`, async () => {
    const folder = claimedAgo(seconds + 1);
    const { scratch, release } = await takeLock(folder, await claim());
    expect(fs.readdirSync(folder)).toEqual([basename(scratch)]);
    expect(basename(scratch)).toMatch(name);
    expect(fs.statSync(scratch).isFile()).toBe(kind === "file");
    await release();
    expect(fs.existsSync(folder)).toBe(false);
  });
});
