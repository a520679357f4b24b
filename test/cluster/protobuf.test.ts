import fc from "fast-check";
import { expect, test } from "vitest";
import { Fields } from "../../lib/cluster/client/protobuf.ts";

function textOf(bytes: Uint8Array): string {
  const buffer = Buffer.from([10, bytes.length, ...bytes]);
  const fields = new Fields(buffer, 0, buffer.length);
  fields.next();
  return fields.text();
}

test("a text is its own bytes, whichever texts were decoded before it", () => {
  // "Aa" and "BB" have one hash, and the last two bytes spell "é".
  const alphabet = fc.constantFrom(...Buffer.from("AaB"), 0xe9, 0xc3, 0xa9);
  fc.assert(
    fc.property(fc.array(alphabet, { maxLength: 6 }), (bytes) => {
      expect(textOf(Uint8Array.from(bytes))).toBe(Buffer.from(bytes).toString());
    }),
    { seed: 1, numRuns: 5000 },
  );
});
