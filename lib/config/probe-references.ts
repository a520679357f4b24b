import type { Config, Reference } from "./schema/config.ts";

/** The reference of each header that a health probe sends. */
export function probeReferences({ dns }: Pick<Config, "dns">): Reference[] {
  const checked = [...(dns?.records ?? []), ...(dns?.balance ?? [])];
  return checked.flatMap(({ healthCheck }) => Object.values(healthCheck?.headers ?? {}));
}
