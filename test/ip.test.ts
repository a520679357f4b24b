import { expect, test } from "vitest";
import { canonicalIp, compareIps } from "../lib/util/ip.ts";

test.each([
  ["192.0.2.1", "192.0.2.1"],
  ["2001:DB8:0:0:0:0:0:01", "2001:db8::1"],
  ["2001:db8:0:1:1:1:1:1", "2001:db8:0:1:1:1:1:1"],
  ["::ffff:192.0.2.1", "::ffff:c000:201"],
  ["::192.0.2.1", "::c000:201"],
])("%s is written %s", (text, canonical) => {
  expect(canonicalIp(text)).toBe(canonical);
});

test.each([
  "",
  "1",
  "192.0.2",
  "192.0.2.01",
  "0x7f.0.0.1",
  "192.0.2.256",
  " 192.0.2.1",
  "192.0.2.1\n",
  "192.0.2.0/24",
  "fe80::1%eth0",
  "[::1]",
  "example.com",
])("%j is not an address", (text) => {
  expect(canonicalIp(text)).toBeUndefined();
});

test("addresses sort by number, IPv4 first", () => {
  const sorted = ["9.0.0.1", "10.0.0.2", "10.0.0.10", "::1", "2001:db8::2", "2001:db8::10", "fe80::1"];
  expect(sorted.toReversed().sort(compareIps)).toEqual(sorted);
});
