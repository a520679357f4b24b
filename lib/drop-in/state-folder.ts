import { access, constants, lstat, mkdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { sha256 } from "../util/digest.ts";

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
