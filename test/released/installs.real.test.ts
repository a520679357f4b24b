// The release failed to reload owed.cfg, and was then killed in the reload that changed.cfg and new.cfg share.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempProject } from "../support/project.ts";
import { open } from "./open.ts";

function openInstalls(bodies: Record<string, string> = {}) {
  // A journal knows a swapped file by its owner too, who is whoever runs the tests.
  const { uid, gid } = statSync(tempProject());
  return open("installs", ({ files }) => {
    for (const [name, file] of Object.entries(files))
      file.body = bodies[name] ?? file.body?.replace(/ \d+:\d+"/, ` ${uid}:${gid}"`);
  });
}

const listing = ({ folder }) => readdirSync(join(folder, "out")).sort();

test("each owed reload runs once, and no file is written again", async () => {
  const stage = await openInstalls();
  expect(await stage.json("sync")).toMatchObject({ ok: true });
  expect(stage.read("reloads").trim().split("\n").sort()).toEqual(["owed", "pair"]);
  expect(stage.writes().filter((name) => !name.includes(".install/"))).toEqual([]);
  expect(listing(stage)).toEqual(["_kubecast", "changed.cfg", "new.cfg", "owed.cfg"]);
});

test("if the reload fails, the swap is undone", async () => {
  const stage = await openInstalls();
  stage.edit("kubecast.yaml", ({ outputs }) => {
    for (const key in outputs) if (key !== "owed.cfg") outputs[key].reload = "false";
  });
  expect(await stage.json("sync")).toMatchObject({ ok: false });
  expect(stage.read("out/changed.cfg")).toBe("port 80\n");
  expect(listing(stage)).not.toContain("new.cfg");
});

test("half a swap is undone", async () => {
  const stage = await openInstalls({ "changed.cfg": "port 80\n" });
  // The check keeps the pair from being installed anew.
  stage.edit("kubecast.yaml", ({ outputs }) => Object.assign(outputs["changed.cfg"], { check: "false {}" }));
  expect(await stage.json("sync")).toMatchObject({ ok: false });
  expect(listing(stage)).not.toContain("new.cfg");
});
