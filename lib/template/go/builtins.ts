import { bytesOfText, textOfBytes } from "../bytes.ts";
import type { Run } from "../run.ts";
import { equals, isLess } from "./compare.ts";
import { escapeHtml, escapeJs, escapeQuery } from "./escape.ts";
import { typeOfUnset } from "./fields.ts";
import { sprint, sprintf, sprintln, typeName } from "./format.ts";
import {
  type Functions,
  type GoFunction,
  GoMap,
  indirect,
  isTrue,
  sliceOf,
  unnamed,
  type Value,
} from "./values.ts";

function variadic(call: (values: Value[]) => Value): GoFunction {
  return { parameters: [], rest: "any", call: (_, ...values: Value[]) => call(values) };
}

function oneOrMore(call: (first: Value, more: Value[]) => Value): GoFunction {
  return { parameters: ["any"], rest: "any", call: (_, first: Value, ...more: Value[]) => call(first, more) };
}

function comparison(call: (a: Value, b: Value) => boolean): GoFunction {
  return { parameters: ["any", "any"], call: (_, a: Value, b: Value) => call(a, b) };
}

/** Strings count in bytes. */
function contentOf(value: Value): Value {
  const content = unnamed(indirect(value));
  return typeof content === "string" ? bytesOfText(content) : content;
}

function length(value: Value): bigint {
  const content = contentOf(value);
  if (content instanceof GoMap) return BigInt(content.size);
  if (Array.isArray(content) || content instanceof Uint8Array) return BigInt(content.length);
  throw new Error(`len of type ${typeName(value)}`);
}

function position(index: Value, last: number): number {
  const number = unnamed(index);
  if (typeof number !== "bigint") throw new Error(`cannot index slice/array with type ${typeName(index)}`);
  if (number < 0 || number > last) throw new Error(`index out of range: ${number}`);
  return Number(number);
}

function itemOf(run: Run, value: Value, key: Value): Value {
  const content = contentOf(value);
  if (Array.isArray(content)) return content[position(key, content.length - 1)];
  if (content instanceof Uint8Array) return BigInt(content[position(key, content.length - 1)] ?? 0);
  if (!(content instanceof GoMap)) throw new Error(`can't index item of type ${typeName(value)}`);
  if (typeof key !== "string") throw new Error(`value has type ${typeName(key)}; should be string`);
  if (content.has(key)) return content.get(key);
  if (content.apiType) typeOfUnset(run, content.apiType, key, true);
  return content.zero;
}

function index(run: Run, value: Value, ...keys: Value[]): Value {
  if (value === null) throw new Error("index of untyped nil");
  return keys.reduce((inner, key) => itemOf(run, inner, key), value);
}

function slice(value: Value, indexes: Value[]): Value {
  const content = contentOf(value);
  if (!Array.isArray(content) && !(content instanceof Uint8Array)) {
    throw new Error(`can't slice item of type ${typeName(value)}`);
  }
  const isText = typeof unnamed(indirect(value)) === "string";
  if (indexes.length > (isText ? 2 : 3)) throw new Error(`too many slice indexes: ${indexes.length}`);
  const [from = 0, to = content.length, capacity = to] = indexes.map((at) => position(at, content.length));
  if (from > to) throw new Error(`invalid slice index: ${from} > ${to}`);
  if (to > capacity) throw new Error(`invalid slice index: ${to} > ${capacity}`);
  if (Array.isArray(content)) return sliceOf(typeName(content), content.slice(from, to), content.isNil);
  return isText ? textOfBytes(content.subarray(from, to)) : content.subarray(from, to);
}

function lazy(): GoFunction {
  return oneOrMore(() => {
    throw new Error("its arguments must be evaluated one at a time");
  });
}

/** The compiler knows these two by identity, and stops at the argument that decides. */
export const logic = { and: lazy(), or: lazy() };

export const builtins = {
  ...logic,
  not: { parameters: ["any"], call: (_, value: Value) => !isTrue(value) },
  len: { parameters: ["any"], call: (_, value: Value) => length(value) },
  index: { parameters: ["any"], rest: "any", call: index },
  slice: oneOrMore(slice),
  // No field or result that a template can reach is a function.
  call: oneOrMore((value) => {
    throw new Error(`non-function of type ${typeName(value)}`);
  }),
  eq: oneOrMore((value, others) => {
    if (others.length === 0) throw new Error("missing argument for comparison");
    return others.some((other) => equals(value, other));
  }),
  ne: comparison((a, b) => !equals(a, b)),
  lt: comparison(isLess),
  le: comparison((a, b) => isLess(a, b) || equals(a, b)),
  gt: comparison((a, b) => !isLess(a, b) && !equals(a, b)),
  ge: comparison((a, b) => !isLess(a, b)),
  print: variadic(sprint),
  println: variadic(sprintln),
  printf: {
    parameters: ["string"],
    rest: "any",
    call: (_, format: string, ...values: Value[]) => sprintf(format, values),
  },
  html: variadic(escapeHtml),
  js: variadic(escapeJs),
  urlquery: variadic(escapeQuery),
} satisfies Functions;
