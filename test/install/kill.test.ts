import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { installFiles } from "../../lib/install/install.ts";
import { childEnv } from "../support/child-env.ts";
import { tempProject } from "../support/project.ts";

const filesWith = (body) =>
  ["etc/a", "etc/b"].map((path) => ({
    path,
    body,
    check: "test -s {} && ! grep -q bad etc/b",
    reload: "cat etc/a etc/b > loaded; test ! -e broken",
  }));

const outfile = join(tempProject(), "installer.mjs");

beforeAll(async () => {
  const entryPoints = [fileURLToPath(new URL("dying-installer.ts", import.meta.url))];
  await build({ entryPoints, outfile, bundle: true, minify: true, platform: "node", format: "esm" });
}, 60_000);

// Side by side, since they spend half their time waiting for the disk.
test.concurrent.each([
  ["a reload that passes", "new", {}, ["oldold", "newold", "newnew"]],
  ["a reload that fails", "new", { broken: "" }, ["newnew", "oldnew", "oldold"]],
  ["a check that fails in place", "bad", {}, ["oldold", "badold", "badbad", "oldbad"]],
])(
  "a kill at any step around %s leaves a job that the next run finishes",
  { timeout: 600_000 },
  async (_, content, more, states) => {
    const files = filesWith(content);
    const root = tempProject({});
    const statesAtKill = new Set();

    for (let step = 1; ; step++) {
      const killed = tempProject({ "etc/a": "old", "etc/b": "old", loaded: "oldold", ...more });
      const child = spawn(process.execPath, [outfile, JSON.stringify(files), String(step)], {
        cwd: killed,
        env: childEnv(),
        stdio: "inherit",
      });
      const [status, signal] = await once(child, "exit");
      if (status === 0) break;
      expect(signal).toBe("SIGKILL");
      const live = (cwd) => files.map(({ path }) => readFileSync(join(cwd, path), "utf8")).join("");
      statesAtKill.add(live(killed));
      rmSync(join(killed, "broken"), { force: true });
      const copy = join(root, String(step));
      cpSync(killed, copy, { recursive: true, verbatimSymlinks: true });

      for (const [cwd, body, wanted] of [
        [killed, "new", /^newnew$/],
        [copy, undefined, /^(oldold|newnew)$/],
      ]) {
        const results = await installFiles(
          files.map((file) => ({ ...file, body })),
          { cwd },
        );
        const context = `step ${step}, then ${body}`;
        expect(
          results.filter(({ action }) => action === "failed"),
          context,
        ).toEqual([]);
        expect(live(cwd), context).toMatch(wanted);
        expect(readFileSync(join(cwd, "loaded"), "utf8"), context).toBe(live(cwd));
        expect(readdirSync(join(cwd, "etc")).sort(), context).toEqual(["a", "b"]);
      }
    }
    expect([...statesAtKill]).toEqual(states);
  },
);
