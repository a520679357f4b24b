import { access, constants, lstat, mkdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import type { FolderStore } from "../store/folder.ts";
import type { Installation, Store, StoredObject } from "../store/store.ts";
import { sha256 } from "../util/digest.ts";
import { print } from "../util/print.ts";
import { printable } from "../util/printable.ts";

function changes({ write }: Installation): boolean {
  return write !== undefined && write.expected !== sha256(write.body);
}

function over(folder: FolderStore): Store {
  return {
    location: folder.location,
    head: (key, signal) => folder.head(key, signal),
    get: (key, signal) => folder.get(key, signal),
    put: (key, write, signal) => folder.put(key, write, signal),
  };
}

/** `onWritten` is told of each new content, whatever becomes of its command. */
export function writingStore(folder: FolderStore, onWritten: (key: string) => void): Store {
  return {
    ...over(folder),
    async install(installations, options) {
      // Its mode is for a new file. A live one keeps its own, which a command may have set.
      const asked = installations.map((each) => ({
        ...each,
        mode: each.write?.expected === undefined ? each.mode : undefined,
        secret: false,
      }));
      const installed = await folder.install(asked, options);
      for (const [index, { key, cause }] of installed.entries()) {
        if (cause === undefined && changes(asked[index] as Installation)) onWritten(key);
      }
      return installed;
    },
  };
}

/** Prints what would be written and run, and remembers it so that each change is printed once. */
export function printingStore(folder: FolderStore, pathOf: (key: string) => string): Store {
  const printed = new Map<string, StoredObject>();
  return {
    ...over(folder),
    head: async (key, signal) => printed.get(key) ?? folder.head(key, signal),
    async install(installations) {
      const changed = installations.filter(changes);
      for (const { key, write } of changed) {
        const { body = "", timestamp, secret = false } = write ?? {};
        const digest = sha256(body);
        const end = /[^\n]$/.test(body.toString()) ? "\n" : "";
        for (const part of [`(dry-run) ${printable(pathOf(key))}:\n`, body, end]) await print(part);
        printed.set(key, { version: digest, sha256: digest, timestamp, secret });
      }
      for (const command of new Set(changed.flatMap(({ reload }) => reload ?? []))) {
        await print(`(dry-run) would run: ${printable(command)}\n`);
      }
      return installations.map(({ key }) => ({
        key,
        path: pathOf(key),
        action: "unchanged",
        reloaded: false,
        stored: printed.get(key),
      }));
    },
  };
}

/** The places for what kubecast notes about the outputs in `store`, best first. A service may have no home. */
export function stateFolders(store: string, env: NodeJS.ProcessEnv = process.env): string[] {
  const homes = [
    env.STATE_DIRECTORY?.split(":")[0],
    env.XDG_STATE_HOME,
    env.HOME && join(env.HOME, ".local/state"),
  ];
  const roots = homes.flatMap((home) => (home && isAbsolute(home) ? join(home, "kubecast") : []));
  return [...roots, join(tmpdir(), `kubecast-${process.getuid?.()}`)].map((root) =>
    join(root, sha256(store).slice(0, 16)),
  );
}

/** The first that is this user's own and can be written. On a read-only host, only the outputs' folder is. */
export async function openStateFolder(store: string, anOutput: string): Promise<string> {
  for (const folder of stateFolders(store)) {
    if (await claim(folder).catch(() => false)) return folder;
  }
  return join(dirname(anOutput), ".kubecast-state");
}

async function claim(folder: string): Promise<boolean> {
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  // Anyone can make a folder or a link of this name among the temporary files.
  if ((await lstat(dirname(folder))).uid !== process.getuid?.()) return false;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await access(folder, constants.W_OK);
  return true;
}
