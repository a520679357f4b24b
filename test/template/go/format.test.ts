import { describe, expect, it } from "vitest";
import { formatValue, sprintf } from "../../../lib/template/go/format.ts";
import { fromJs, toJs, toJsonText } from "../../../lib/template/go/json.ts";
import { dateFunctions } from "../../../lib/template/go/sprig/dates.ts";
import { encodingFunctions } from "../../../lib/template/go/sprig/encoding.ts";
import { mathFunctions } from "../../../lib/template/go/sprig/math.ts";
import { GoDuration, GoTime } from "../../../lib/template/go/time.ts";
import { GoMap, Pointer } from "../../../lib/template/go/values.ts";

const bytes = Uint8Array.of(104, 105);

describe("printf", () => {
  it("gives text or a limit's error for random formats", () => {
    let seed = 5;
    const pick = (items) => {
      seed = (seed * 48_271) % 2_147_483_647;
      return items[seed % items.length];
    };
    const pieces = [..."%%%%%%%+-# 0.*[]12vdsqxXobOcUeEfFgGtTpwé😀", "[1]", "[2]", "99999999", "\ud800"];
    const values = [
      ...[undefined, null, true, "", "é\n", 0n, -3n, -(2n ** 63n), 0, -1.5, 5e-324, 1e308, Number.NaN, bytes],
      ...[
        fromJs({ a: [1, null] }),
        GoTime.zero,
        new GoDuration(5n),
        new Pointer("*int", 1n),
        new Pointer("*int", null),
      ],
    ];
    const errors = new Set();
    for (let turn = 0; turn < 20_000; turn++) {
      const format = Array.from({ length: 1 + (turn % 12) }, () => pick(pieces)).join("");
      try {
        sprintf(
          format,
          Array.from({ length: turn % 5 }, () => pick(values)),
        );
      } catch (error) {
        errors.add(error.message);
      }
    }
    expect([...errors]).toEqual(["a width or precision is over the limit of 1000000"]);
  });

  it("formats bytes and pointers", () => {
    expect(sprintf("%v %[1]s %[1]q %# [1]x %#[1]v %[1]T", [bytes])).toBe(
      '[104 105] hi "hi" 0x68 0x69 []byte{0x68, 0x69} []uint8',
    );
    expect(sprintf("%v %#[1]v %[1]s", [new Pointer("*int", null)])).toBe("<nil> (*int)(nil) %!s(*int=<nil>)");
    expect(formatValue(new Pointer("*[]int", [1n]))).toBe("&[1]");
  });

  it("stops at the output limit", () => {
    expect(() => sprintf("%1000000d", [Array(100).fill(1n)])).toThrow(/over the limit/);
  });
});

it("refuses a map that contains itself", () => {
  const map = new GoMap();
  map.set("self", map);
  expect(() => formatValue(map)).toThrow(/contains itself/);
  for (const name of ["toJson", "toYaml"]) {
    expect(() => encodingFunctions[name].call({}, map)).toThrow(/contains itself/);
  }
});

it("converts JavaScript data both ways", () => {
  const data = JSON.parse('{"n":1000000,"__proto__":[0.5,null]}');
  expect(formatValue(fromJs(data))).toBe("map[__proto__:[0.5 <nil>] n:1e+06]");
  expect(formatValue(fromJs(data, { integers: true }))).toBe("map[__proto__:[0.5 <nil>] n:1000000]");
  expect(toJs(fromJs(data))).toEqual(data);
  expect(toJsonText(bytes)).toBe('"aGk="');
});

// Helm replaces Sprig's fromJson, so these cannot be recorded.
it("reads any JSON value with fromJson, and gives nil for bad text", () => {
  expect(encodingFunctions.fromJson.call({ inputs: {} }, '["x"]')).toEqual(["x"]);
  expect(encodingFunctions.fromJson.call({ inputs: {} }, "{")).toBeNull();
});

it("refuses a range over the limit", () => {
  expect(mathFunctions.until.call({}, 100_000n)).toHaveLength(100_000);
  expect(() => mathFunctions.until.call({}, 100_001n)).toThrow(/limit of 100000/);
  expect(() => mathFunctions.seq.call({}, 2n ** 62n)).toThrow(/limit of 100000/);
});

it.each([
  ["now", [], true],
  ["ago", [0n], true],
  ["date", ["2006", "not a time"], true],
  ["date", ["2006", 0n], false],
  ["durationRound", [GoTime.zero], true],
  ["durationRound", ["1h"], false],
  ["randInt", [0n, 9n], true],
])("marks a render as volatile only for the clock or randomness: %s, case %#", (name, args, volatile) => {
  const run = { volatile: false };
  ({ ...dateFunctions, ...mathFunctions })[name].call(run, ...args);
  expect(run.volatile).toBe(volatile);
});
