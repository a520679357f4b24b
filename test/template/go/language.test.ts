import fc from "fast-check";
import { expect, test } from "vitest";
import { Typo } from "../../../lib/template/faults.ts";
import { builtins } from "../../../lib/template/go/builtins.ts";
import { parse } from "../../../lib/template/go/parse.ts";
import { Scope } from "../../../lib/template/go/scope.ts";
import { compileBlock } from "../../../lib/template/go/statements.ts";
import { GoMap, Pointer, Struct, sliceOf } from "../../../lib/template/go/values.ts";
import { TextBuilder } from "../../../lib/template/limits.ts";
import { Run } from "../../../lib/template/run.ts";
import { inputs } from "../render.ts";
import cases from "./fixtures/language/cases.json";

// The dot and the functions are those of record-language.go.
class Box extends Struct {
  goType = "main.Box";
  constructor(name, next = null) {
    super();
    this.own = new Map([
      ["Name", name],
      ["Next", new Pointer("*main.Box", next)],
    ]);
  }
  field = (name) => this.own.get(name);
  fields = () => [...this.own];
  greet = {
    parameters: ["string", "int"],
    call: (_, word, times) => word.repeat(Number(times)) + this.field("Name"),
  };
  method = (name) => (name === "Greet" ? this.greet : undefined);
}

const map = (entries, more) => Object.assign(new GoMap(Object.entries(entries)), more);
const ofStrings = { goType: "map[string]string", zero: "" };
const dot = map({
  s: "héllo",
  n: 3n,
  f: 1.5,
  null: null,
  list: [1n, "a", null, 2.5],
  none: sliceOf("[]string", [], true),
  words: sliceOf("[]string", ["x", "y", "z"]),
  bytes: Buffer.from("hi"),
  nilmap: map({}, { ...ofStrings, isNil: true }),
  labels: map({ b: "2", a: "1", "😀": "4", ｚ: "3" }, ofStrings),
  map: map({ k: 1n }),
  box: new Pointer("*main.Box", new Box("outer", new Box("inner"))),
  plain: new Box("plain"),
});
const functions = new Map(Object.entries(builtins));
for (const type of ["int", "float", "string", "bool", "any", "strings", "map"]) {
  functions.set(type, { parameters: [type], call: (_, value) => value });
}

function render(text, delimiters = ["{{", "}}"]) {
  const templates = new Map();
  for (const [name, body] of parse({ location: "t", text }, delimiters, functions)) {
    templates.set(name, compileBlock(body, { functions, templates, scope: new Scope() }));
  }
  const output = new TextBuilder();
  templates.get("t")(
    {
      run: new Run(inputs({ syntax: "none", dropIn: true }), new Map(), "t"),
      variables: [dot],
      output,
      depth: 0,
    },
    dot,
  );
  return output.toString();
}

/** A TypeError or the like would be a fault of ours, not of the template. */
function outcome(text, delimiters) {
  try {
    return { output: render(text, delimiters) };
  } catch (error) {
    const crashed =
      ![Error, Typo].includes(error.constructor) ||
      /Cannot (read|convert|mix)|is not a func/.test(error.message);
    return crashed ? { crash: String(error) } : { fails: true };
  }
}

test("every case gives what Go gave", () => {
  const differing = cases
    .map(({ template, delimiters, ...go }) => ({ template, go, ours: outcome(template, delimiters) }))
    .filter(({ go, ours }) => JSON.stringify(go) !== JSON.stringify(ours));
  expect(differing.map((each) => JSON.stringify(each))).toEqual([]);
  expect(cases.length).toBeGreaterThan(800);
});

test("a damaged template gives a result or a template error", () => {
  const piece = fc.oneof(
    fc.constantFrom(
      ..."{{ }} {{- -}} ( ) | := = , $ $x . \" ` ' \\ /* */ 0x 1e _ i end else nil".split(" "),
      " ",
      "",
    ),
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), piece), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.nat(cases.length - 1), edits, (index, changes) => {
      let text = cases[index].template;
      for (const [where, cut, added] of changes) {
        const at = where % (text.length + 1);
        text = text.slice(0, at) + added + text.slice(at + cut);
      }
      expect(outcome(text).crash, text).toBeUndefined();
    }),
    { seed: 5, numRuns: 10_000 },
  );
});
