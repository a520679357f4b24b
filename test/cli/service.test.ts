import { expect, test } from "vitest";
import { listenOption, withCode } from "../../lib/cli/service/service.ts";
import { parseAddress } from "../../lib/util/listen-address.ts";

test.each([
  ["9090", undefined],
  [":9090", undefined],
  ["localhost:9090", "localhost"],
  ["[::1]:9090", "::1"],
])("the address %s", (text, host) => {
  expect(parseAddress(text)).toEqual({ host, port: 9090 });
});

test.each(["", "localhost", "65536", "::1:9090", "http://localhost:9090"])(
  "--listen %j is refused",
  (text) => {
    expect(() => parseAddress(text)).toThrow("[HOST:]PORT");
  },
);

test.each([
  ["9090", "127.0.0.1"],
  [":9090", "127.0.0.1"],
  ["0.0.0.0:9090", "0.0.0.0"],
])("--listen %s serves %s", (text, host) => {
  expect(listenOption().parseArg(text)).toEqual({ host, port: 9090 });
});

test("a logged problem ends with its code", () => {
  const problem = { level: "warning", code: "paused", source: "pause", message: "writes are paused\n" };
  expect(withCode(problem).message).toBe("writes are paused [paused]");
});
