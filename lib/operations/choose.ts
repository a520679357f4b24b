import { ConfigError } from "../util/errors.ts";

/** The config's entry that `--cluster` or `--pool` names. */
export function chosen<Entry>(kind: "cluster" | "pool", name: string, entries: Record<string, Entry>): Entry {
  if (Object.hasOwn(entries, name)) return entries[name] as Entry;
  const known = Object.keys(entries).join(", ");
  const remedy = known ? `choose one of: ${known}` : "define it under pools in the config";
  throw new ConfigError(`--${kind}: there is no ${kind} "${name}"; ${remedy}`);
}
