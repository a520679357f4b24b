import { resolve } from "node:path";
import { groupBy } from "../util/collections.ts";
import { messageOf } from "../util/errors.ts";
import { groupsOf } from "./groups.ts";
import { installGroup } from "./install-group.ts";
import { type Destination, destinationOf } from "./live-file.ts";
import type { InstallFile, InstallOptions, InstallResult } from "./types.ts";

export type * from "./types.ts";

/**
 * Checks, swaps in and reloads the files that differ from the live ones. Files that share a command stand or
 * fall together, and the others go ahead. Gives a result for each file, in order, and never throws.
 */
export async function installFiles(
  files: InstallFile[],
  options: InstallOptions = {},
): Promise<InstallResult[]> {
  const results = new Map<InstallFile, InstallResult>(
    files.map((file) => [file, { path: file.path, action: "unchanged", reloaded: false }]),
  );
  const note = (file: InstallFile, outcome: Partial<InstallResult>): void => {
    Object.assign(results.get(file) ?? {}, outcome);
  };

  const located = new Map(
    files.map((file) => [file, destinationOf(file, resolve(options.cwd ?? "", file.path))]),
  );
  const found = (await Promise.allSettled(located.values())).flatMap((each) =>
    each.status === "fulfilled" ? [each.value] : [],
  );
  const byTarget = groupBy(found, ({ target }) => target);

  async function soleDestination(file: InstallFile): Promise<Destination> {
    const destination = (await located.get(file)) as Destination;
    const twin = byTarget.get(destination.target)?.find((other) => other !== destination);
    if (twin) throw new Error(`${file.path} and ${twin.file.path} are the same file; keep one`);
    return destination;
  }

  async function install(group: InstallFile[], work: (found: Destination[]) => Promise<void>): Promise<void> {
    try {
      await work(await Promise.all(group.map(soleDestination)));
    } catch (cause) {
      for (const file of group) note(file, { action: "failed", reason: messageOf(cause), cause });
    }
  }

  // With nothing to put back, a reload can wait until every file is in place, and for its turn.
  const canWait = (group: InstallFile[]): boolean => group.every(({ rollback }) => rollback === false);
  const groups = groupsOf(files);
  await Promise.all(
    groups.map((group) =>
      install(group, (found) => installGroup(found, { ...options, deferReload: canWait(group) }, note)),
    ),
  );
  for (const group of groups.filter(canWait)) {
    const underWay = group.some((file) => ["create", "update"].includes(results.get(file)?.action ?? ""));
    const finishing = { ...options, signal: underWay ? undefined : options.signal, reloadOnly: true };
    await install(group, (found) => installGroup(found, finishing, note));
  }
  return [...results.values()];
}
