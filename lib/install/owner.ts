import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf } from "../util/errors.ts";

export interface Owner {
  uid?: number;
  gid?: number;
}

/** A service compares its files every few seconds, which should start no process. */
const knownIds = new Map<string, number>();

export async function resolveOwner(owner = ""): Promise<Owner> {
  const [user, group] = owner.split(":");
  return {
    uid: user ? await idOf("user", user) : undefined,
    gid: group ? await idOf("group", group) : undefined,
  };
}

async function idOf(kind: "user" | "group", name: string): Promise<number> {
  if (/^\d+$/.test(name)) return Number(name);
  const key = `${kind} ${name}`;
  const id = knownIds.get(key) ?? (await lookUp(kind, name));
  knownIds.set(key, id);
  return id;
}

async function lookUp(kind: "user" | "group", name: string): Promise<number> {
  const run = promisify(execFile);
  const options = { timeout: 10_000 };
  try {
    if (kind === "user") return Number((await run("id", ["-u", "--", name], options)).stdout);
    return Number((await run("getent", ["--", "group", name], options)).stdout.split(":")[2]);
  } catch (error) {
    const answered = typeof (error as { code?: unknown }).code === "number";
    const problem = answered ? "this host has none of that name" : messageOf(error);
    throw new Error(
      `cannot find the ${kind} ${JSON.stringify(name)}: ${problem}; give its number or create it`,
    );
  }
}
