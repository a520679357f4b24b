import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kubecast } from "../support/cli.ts";
import { tempProject } from "../support/project.ts";
import { set } from "../support/world.ts";

const marker = ['"heritage=external-dns,external-dns/owner=old"'];
const zone = JSON.stringify({
  ResourceRecordSets: ["app", "stale"].flatMap((name) => [
    set(`${name}.example.com.`, "A", ["192.0.2.1"]),
    set(`a-${name}.example.com.`, "TXT", marker),
  ]),
});
const config = `owner: prod
dns:
  zones: [{ name: example.com, file: zone.json }]
  records: [{ name: app.example.com, type: A, values: [192.0.2.1] }]
`;

test("an adoption is rehearsed on an export", async () => {
  const cwd = tempProject({ "kubecast.yaml": config, "zone.json": zone });
  const saved = () => readFileSync(join(cwd, "zone.json"), "utf8");
  const preview = await kubecast(["adopt", "--txt-owner-id=old"], { cwd });
  expect(preview.stdout).toContain("Preview: 1 record set to adopt, 1 skipped.\nNext sync: no changes.");
  const all = await kubecast(["adopt", "--txt-owner-id=old", "--all", "--exclude=App.example.com."], { cwd });
  expect(all.stdout).toMatch(/Preview: 1 record set to adopt, 1 skipped.\nNext sync: 1 to delete/);
  expect(saved()).toBe(zone);
  const args = ["adopt", "--from-external-dns", "old", "--all", "--apply", "--remove-old-markers", "--json"];
  expect(JSON.parse((await kubecast(args, { cwd })).stdout)).toMatchObject({ ok: true, dryRun: false });
  expect(saved()).not.toContain("heritage");
  expect(saved()).toContain("owner=prod name=app.example.com");
});

const key = "0123456789abcdef0123456789abcdef";

test.each([
  [[], "say what to adopt"],
  [["--unowned", "--remove-old-markers"], "needs --from-external-dns"],
  [["--unowned", "--all"], "needs --from-external-dns"],
  [["--unowned", "--txt-prefix=a", "--txt-suffix=b"], "only one"],
  [["--unowned", `--txt-encrypt-aes-key=${key}`], "visible to other processes"],
  [["--unowned", `--txt-encrypt-aes-key-env=${key}`], "cannot read the key"],
  [["--unowned", "--txt-encrypt-aes-key-env=LONG"], "not 32 bytes"],
])("%j is bad usage, and shows no key", async (args, message) => {
  const { status, stderr } = await kubecast(["adopt", ...args], { env: { LONG: `${key}0` } });
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toContain(key);
});
