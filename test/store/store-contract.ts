import { expect, test } from "vitest";
import type { Store, Write } from "../../lib/store/store.ts";
import { sha256 } from "../../lib/util/digest.ts";
import { LostRace } from "../../lib/util/errors.ts";

export const { signal } = new AbortController();
export const timestamp = "2030-01-02T03:04:05.678Z";

export function write(body: string, more: Partial<Write> = {}): Write {
  return { body, contentType: "text/plain", timestamp, secret: false, expected: undefined, ...more };
}

/** What both stores promise. */
export function testStoreContract(open: () => Store | Promise<Store>): void {
  test.each(["a.txt", "deep/er/é +%20?#.cfg"])("reads back what it wrote at %s", async (key) => {
    const store = await open();
    expect([await store.head(key, signal), await store.get(key, signal)]).toEqual([undefined, undefined]);
    const stored = await store.put(key, write("é\n", { secret: true }), signal);
    expect(stored).toMatchObject({ sha256: sha256("é\n"), timestamp, secret: true });
    expect(await store.head(key, signal)).toEqual(stored);
    expect(await store.get(key, signal)).toEqual({ ...stored, body: "é\n" });
  });

  test("writes only over what was observed", async () => {
    const store = await open();
    const { version } = await store.put("a", write("1"), signal);
    await expect(store.put("a", write("x"), signal)).rejects.toThrow(LostRace);
    await store.put("a", write("", { expected: version }), signal);
    await expect(store.put("a", write("x", { expected: version }), signal)).rejects.toThrow(LostRace);
    await expect(store.put("gone", write("x", { expected: version }), signal)).rejects.toThrow(LostRace);
    expect((await store.get("a", signal))?.body).toBe("");
  });

  test.each(["../a", "a/../../b", "/a", "a\\b", ""])("refuses the key %j", async (key) => {
    await expect((await open()).put(key, write("x"), signal)).rejects.toThrow("cannot use the key");
  });
}
