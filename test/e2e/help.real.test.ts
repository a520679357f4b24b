import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { commands } from "../../lib/cli/commands.ts";
import { kubecast } from "../support/cli.ts";
import { tempProject } from "../support/project.ts";

const env = { FORCE_COLOR: "1", NO_COLOR: "1" };

test.each(commands.map(([name]) => name))("%s has examples, and honours NO_COLOR", async (name) => {
  const cwd = tempProject();
  const [help, refusal] = await Promise.all([
    kubecast([name, "--help"], { cwd, env }),
    kubecast([name, "--no-such-option"], { cwd, env }),
  ]);
  expect([help.status, refusal.status]).toEqual([0, 2]);
  expect(help.stdout).toMatch(new RegExp(`\nExamples:\n(  .*\n)*  .*kubecast ${name}\\b`));
  expect(help.stdout + refusal.stderr).not.toContain("\u001b");
});

test("every colour comes from paintFor, which reads NO_COLOR", () => {
  const lib = new URL("../../lib/", import.meta.url);
  const colouring = readdirSync(lib, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .filter((file) =>
      /\\(u001b|x1b)\[(?!K)|\bstyleText\b|import \{[^}]*\bcoloured\b/.test(
        readFileSync(new URL(file, lib), "utf8"),
      ),
    );
  expect(colouring).toEqual(["cli/format/colour.ts"]);
});
