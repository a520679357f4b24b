import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { installFiles } from "../../lib/install/install.ts";
import { lockFolderOf } from "../../lib/util/replace-file.ts";
import { tempProject } from "../support/project.ts";

const reload = "echo r >> reloads; test ! -e broken";

function host(files = {}) {
  const cwd = tempProject(files);
  const at = (name) => join(cwd, name);
  const read = (name) => (fs.existsSync(at(name)) ? fs.readFileSync(at(name), "utf8") : undefined);
  const lines = [];
  const commands = [];
  const options = { cwd, onOutput: (line) => lines.push(line), onCommand: (result) => commands.push(result) };
  return {
    at,
    read,
    lines,
    commands,
    install: (...list) => installFiles(list, options),
    reloads: () => (read("reloads") ?? "").length / 2,
    litter: () => fs.readdirSync(cwd, { recursive: true }).filter((name) => name.includes(".kubecast")),
  };
}

const actions = (results) => results.map(({ action }) => action);

test("a shared reload runs once, and not again for the same content", async () => {
  const { install, read, reloads, litter } = host({ a: "old" });
  const files = [
    { path: "a", body: "new", reload },
    { path: "deep/b", body: Uint8Array.of(98), reload },
  ];
  expect(actions(await install(...files))).toEqual(["update", "create"]);
  expect(actions(await install(...files))).toEqual(["unchanged", "unchanged"]);
  expect([read("a"), read("deep/b"), reloads(), litter()]).toEqual(["new", "b", 1, []]);
});

test("a failed check stops the files that share a command, and no other", async () => {
  const { install, read, reloads, litter, at } = host({ a: "old", b: "old", same: "same" });
  const results = await install(
    { path: "a", body: "new", check: "echo bad {}; false", reload },
    { path: "b", body: "new", reload },
    { path: "same", body: "same", reload },
    { path: "c", body: "new", check: ["test", "-s", "{}"] },
  );
  expect(actions(results)).toEqual(["failed", "failed", "unchanged", "create"]);
  expect(results[1].reason).toContain(`the check of a exited with status 1\nbad ${at("a")}`);
  expect([read("a"), read("b"), read("c"), reloads(), litter()]).toEqual(["old", "old", "new", 0, []]);
});

test.each([
  ["with {}", (live) => `test -s {} && grep -q good ${live}`, {}],
  ["without {}", (live) => `grep -q good ${live}`, {}],
  ["with no rollback", (live) => `grep -q good ${live}`, { rollback: false }],
  ["with no reload", (live) => `grep -q good ${live}`, { reload: undefined }],
])("a check %s that finds the file by its absolute path judges the new one", async (_, checkOf, more) => {
  const { install, read, reloads, litter, at } = host({ a: "good" });
  const file = { path: "a", check: checkOf(at("a")), reload, ...more };
  const [result] = await install({ ...file, body: "bad" });
  expect(result.reason).toBe("the change is undone, as the check of a exited with status 1");
  expect([read("a"), reloads(), litter()]).toEqual(["good", 0, []]);
  expect(actions(await install({ ...file, body: "good too" }))).toEqual(["update"]);
  expect([read("a"), reloads(), litter()]).toEqual(["good too", file.reload ? 1 : 0, []]);
});

test("a new file that fails its check in place is removed, and a shared check runs once", async () => {
  const { install, read, commands, litter } = host();
  const files = ["a", "b"].map((path) => ({ path, body: "new", check: "test ! -e b" }));
  expect(actions(await install(...files))).toEqual(["failed", "failed"]);
  expect([read("a"), read("b"), commands.length, litter()]).toEqual([undefined, undefined, 1, []]);
});

test("a reload that loads the new file and then fails is followed by one of the old file", async () => {
  const { install, read, litter } = host({ live: "v1" });
  const [result] = await install({ path: "live", body: "v2", reload: "cp live loaded; grep -q v1 live" });
  expect([result.action, read("live"), read("loaded"), litter()]).toEqual(["failed", "v1", "v1", []]);
});

test.each([
  [{}, 0o600, 0o600],
  [{ secret: true }, 0o644, 0o600],
  [{ secret: true }, 0o400, 0o400],
  [{ discreet: true }, 0o640, 0o640],
  [{ discreet: true }, undefined, 0o600],
  [{ secret: true, mode: 0o640 }, 0o600, 0o640],
])("%j over the mode %o gives %o", async (keys, before, after) => {
  const { install, at } = host();
  if (before) fs.writeFileSync(at("a"), "old", { mode: before });
  await install({ path: "a", body: "new", ...keys });
  expect(fs.statSync(at("a")).mode & 0o777).toBe(after);
});

test.each([
  "grep -q new {}",
  "grep -q new '{}'",
  'grep -q new "{}"',
  'test "$(cat {})" = new',
  "echo \\' \"'\"; grep -q new {}",
])("any name is one word in %s", async (check) => {
  const { install, read } = host();
  expect(actions(await install({ path: `it's "a" $(touch ran) $& *`, body: "new", check }))).toEqual([
    "create",
  ]);
  expect(read("ran")).toBeUndefined();
});

test("a check sees its includes as they will be, first while the live files are still old", async () => {
  const { install, lines } = host({ "etc/main": "old\n", "etc/kept": "kept\n", above: "above\n" });
  const check = 'cat etc/main; cd "$(dirname "$(realpath {})")" && cat main kept conf.d/* ../above';
  await install(
    { path: "etc/main", body: "new\n", check, reload },
    { path: "etc/conf.d/x", body: "x\n", reload },
  );
  expect(lines).toEqual(["old", "new", "kept", "x", "above", "new", "new", "kept", "x", "above"]);
});

test("an included file is tested by the check of its unchanged main file", async () => {
  const { install, read } = host({ main: "main", part: "good" });
  const main = { path: "main", body: "main", check: 'grep -q good "$(dirname {})/part"', reload };
  expect(actions(await install(main, { path: "part", body: "bad", reload }))).toEqual([
    "unchanged",
    "failed",
  ]);
  expect(read("part")).toBe("good");
  expect(actions(await install(main, { path: "part", body: "good too", reload }))).toEqual([
    "unchanged",
    "update",
  ]);
});

test("a failed reload restores the files and stays pending", async () => {
  const { install, read, reloads, litter, at } = host({ a: "old", broken: "" });
  const results = await install({ path: "a", body: "new", reload }, { path: "b", body: "new", reload });
  expect([actions(results), read("a"), read("b")]).toEqual([["failed", "failed"], "old", undefined]);
  const unknown = ["a", "b"].map((path) => ({ path, body: undefined, reload }));
  expect(actions(await install(...unknown))).toEqual(["failed", "failed"]);
  fs.rmSync(at("broken"));
  expect((await install(...unknown))[0]).toMatchObject({ action: "unchanged", reloaded: true });
  await install(...unknown);
  expect([reloads(), litter()]).toEqual([4, []]);
});

test("a damaged journal leaves its reload pending, and a newer one is refused", async () => {
  const { install, at } = host({ a: "old", broken: "" });
  const file = { path: "a", body: "old", reload };
  await install({ ...file, body: "new" });
  fs.rmSync(at("broken"));
  const journal = `${lockFolderOf(at("a"))}.install/journal.json`;
  fs.writeFileSync(journal, '{"format":2}');
  expect((await install(file))[0].reason).toContain("newer kubecast");
  fs.writeFileSync(journal, "{");
  expect((await install(file))[0].reloaded).toBe(true);
});

test("links and modes survive, and a wrong mode is repaired", async () => {
  const { install, read, at } = host({ "real/a": "old" });
  const mode = () => fs.statSync(at("real/a")).mode & 0o777;
  fs.chmodSync(at("real/a"), 0o640);
  fs.symlinkSync("real/a", at("a"));
  fs.symlinkSync("real/none", at("dangling"));
  await install({ path: "a", body: "new", check: "grep -q new {}" }, { path: "dangling", body: "made" });
  expect([fs.readlinkSync(at("a")), read("real/a"), read("real/none"), mode()]).toEqual([
    "real/a",
    "new",
    "made",
    0o640,
  ]);
  expect(actions(await install({ path: "a", body: "new", mode: 0o664 }))).toEqual(["update"]);
  expect(mode()).toBe(0o664);
  await install({ path: "a", body: "new", secret: true });
  expect(mode()).toBe(0o600);
  expect((await install({ path: "a", body: "1" }, { path: "real/a", body: "2" }))[0].reason).toContain(
    "same file",
  );
  expect((await install({ path: "real", body: "1" }))[0].reason).toContain("not a regular file");
});

test.runIf(process.getuid() === 0)("owners are set, kept and restored", async () => {
  const { install, at } = host({ broken: "" });
  await install({ path: "a", body: "1", owner: "12:34" });
  await install({ path: "a", body: "2" });
  await install({ path: "a", body: "3", owner: "root", reload });
  expect(fs.statSync(at("a"))).toMatchObject({ uid: 12, gid: 34 });
  await install({ path: "a", body: "2", owner: "root:root" });
  expect(fs.statSync(at("a"))).toMatchObject({ uid: 0, gid: 0 });
  expect((await install({ path: "a", body: "2", owner: ":no-such" }))[0].reason).toContain(
    "none of that name",
  );
});

test("installers take turns", async () => {
  const { install, read, litter } = host();
  const alone = "mkdir busy && cat a b >> seen && sleep 0.02 && rmdir busy";
  const runs = ["1", "2", "3", "4"].map((body, index) =>
    install(...(index % 2 ? ["a", "b"] : ["b", "a"]).map((path) => ({ path, body, reload: alone }))),
  );
  expect(actions((await Promise.all(runs)).flat())).not.toContain("failed");
  expect([read("seen").match(/../g).sort(), litter()]).toEqual([["11", "22", "33", "44"], []]);
});

test("a timeout ends the whole process group", async () => {
  const { install, read, commands } = host();
  const stubborn = "(trap '' TERM; exec sleep 60) & echo $! > pid; wait";
  const [result] = await install({ path: "a", body: "x", reload: stubborn, timeoutMs: 500 });
  expect(result.reason).toContain("timed out after 0.5s");
  expect(commands).toMatchObject(Array(2).fill({ kind: "reload", ok: false, timedOut: true }));
  const stat = `/proc/${read("pid").trim()}/stat`;
  await expect.poll(() => fs.promises.readFile(stat, "utf8").catch(() => ") Z")).toContain(") Z");
});

test("much output and a daemon on the pipes cause no hang", async () => {
  const { install, read, lines } = host();
  const noisy = "sleep 60 & echo $! > pid; head -c 1000000 /dev/zero | tr '\\0' x; echo; seq 200000";
  expect(actions(await install({ path: "a", body: "x", reload: noisy }))).toEqual(["create"]);
  onTestFinished(
    (
      (pid) => () =>
        void process.kill(pid)
    )(Number(read("pid"))),
  );
  expect([lines[0].length, lines.length, lines.at(-1)]).toEqual([
    2000,
    1001,
    "(199001 more lines are left out)",
  ]);
});

test("a missing program fails, and a secret's commands print nothing", async () => {
  const { install, lines } = host();
  const results = await install(
    { path: "a", body: "x", reload: ["./missing"] },
    { path: "b", body: "canary", secret: true, check: "cat {}; false" },
  );
  expect(results.map(({ reason }) => reason).join()).toMatch(/could not start.*hidden/s);
  expect(JSON.stringify([results, lines])).not.toContain("canary");
});
