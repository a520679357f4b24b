import { sha256 } from "../util/digest.ts";
import { LostRace } from "../util/errors.ts";
import type { Store, StoredObject, Write } from "./store.ts";

/** A conditional write for which a race that is lost to the same content is as good as won. */
export async function putUnlessThere(
  store: Store,
  key: string,
  write: Write,
  signal: AbortSignal,
): Promise<StoredObject> {
  try {
    return await store.put(key, write, signal);
  } catch (error) {
    const winner = error instanceof LostRace ? await store.head(key, signal) : undefined;
    if (winner?.sha256 === sha256(write.body)) return winner;
    throw error;
  }
}
