import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { firstMatch, loadPatterns, replaceMatches } from "../../lib/template/helpers/patterns.ts";
import { clusterWith, object, outcome } from "./render.ts";

beforeAll(loadPatterns);

const annotated = (x) => clusterWith({ services: [object("Service", "web", { annotations: { x } }, {})] });
const inService = (call) => `{{#each services}}[{{${call.replace("X", '(annotation this "x")')}}}]{{/each}}`;

test.each([
  ['regexFind X "^([a-z0-9]+-?)+$"', "[]"],
  ['matches X "^(\\w{1,63}\\s?)*$"', "[false]"],
  ['regexReplace X "^(a|aa)+$|a" ""', "[!]"],
])("%s ends on text that makes a matcher backtrack", async (call, expected) => {
  expect(await outcome(inService(call), annotated(`${"a".repeat(60)}!`))).toBe(expected);
});

test("lookaround works, until the time limit", async () => {
  const call = 'regexFind X "^(?=a)(a+)+$"';
  expect(await outcome(inService(call), annotated("aaa"))).toBe("[aaa]");
  expect(await outcome(inService(call), { ...annotated(`${"a".repeat(60)}!`), timeLimitMs: 500 })).toMatch(
    /^Error: t.hbs:1:\d+: Service default\/web: still at work after the limit of 0.5 s/,
  );
});

test("a pattern means what it means in JavaScript", () => {
  const atom = fc.constantFrom(
    ...String.raw`a b - . \. \d \s \S \w \W [ab] [^a] [\s-] [\S] [[a] [^] [\s\S] \u00e9 \x61 \/ \a (a|b) (?:ab) (?<n>b) (a)\1 [\d.-] {`.split(
      " ",
    ),
  );
  const piece = fc.oneof(
    {
      weight: 5,
      arbitrary: fc
        .tuple(atom, fc.constantFrom("", "", "*", "+", "?", "+?", "{1,2}"))
        .map((parts) => parts.join("")),
    },
    fc.constantFrom("^", "$", "\\b", "|", "(?=a)"),
  );
  const text = fc.string({ unit: fc.constantFrom(..."aab-.1 \n\r\v\u00a0é[/{") });
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 4 }), text, (pieces, subject) => {
      const pattern = pieces.join("");
      fc.pre(pattern.split("<n>").length < 3);
      const to = "<$&|$1|$<n>|$$>";
      expect([...(firstMatch(subject, pattern) ?? [])]).toEqual([
        ...(new RegExp(pattern).exec(subject) ?? []),
      ]);
      expect(replaceMatches(subject, pattern, to, () => {})).toBe(
        subject.replace(new RegExp(pattern, "g"), to),
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  inService("toJson (fromJson X)"),
  "go:{{range services}}{{toJson (fromJson .Annotations.x)}}{{end}}",
])("an annotation that is nested too deep is refused by name: %s", async (text) => {
  const said = await outcome(text, annotated(`${"[".repeat(100_000)}${"]".repeat(100_000)}`));
  expect(said).toMatch(/Service default\/web: .*nested (more than|over) 200 levels/);
});
