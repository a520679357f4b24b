import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { distDir } from "./support/bed.ts";
import { tempProject } from "./support/project.ts";

const page = fileURLToPath(new URL("../docs/tutorial.md", import.meta.url));

/** A fenced block, after the name of the file that it is added to, if it has one. */
const block = /(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```/gs;

test("the tutorial's commands print what it shows (vitest -u rewrites it)", async () => {
  const [cwd, bin] = [tempProject(), join(tempProject(), "bin")];
  mkdirSync(bin);
  symlinkSync(join(distDir(), "cli.mjs"), join(bin, "kubecast"));
  const env = { ...process.env, PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter) };
  const failed: string[] = [];

  function run(line: string): string {
    const { status, stdout } = spawnSync("sh", ["-c", `${line.slice(2)} 2>&1`], {
      cwd,
      env,
      encoding: "utf8",
    });
    if (status !== 0) failed.push(`${line}: ${status}`);
    return `${line}\n${stdout.replaceAll(cwd, "…")}`;
  }

  const followed = readFileSync(page, "utf8").replace(block, (whole, file, language, body: string) => {
    if (language === "console")
      return `\`\`\`console\n${body
        .match(/^\$ .*/gm)
        ?.map(run)
        .join("")}\`\`\``;
    appendFileSync(join(cwd, file), body);
    return whole;
  });

  await expect(followed).toMatchFileSnapshot(page);
  expect(failed).toEqual(["$ kubecast sync: 1", "$ kubecast sync: 1"]);
});
