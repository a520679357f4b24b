import type { KubeObject } from "../cluster/types.ts";
import { compareText } from "../util/collections.ts";
import { maxDepth, tooDeep } from "../util/limits.ts";
import { checkMemory } from "../util/memory.ts";
import { Numeral } from "../util/numeral.ts";
import { checkListSize, checkOutputSize } from "./limits.ts";

export function isAbsent(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

/** Neither a list nor an object. */
export function isScalar(value: unknown): boolean {
  return typeof value !== "object" || value === null || value instanceof Numeral || value instanceof Date;
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return !isScalar(value) && !Array.isArray(value);
}

export function isKubeObject(value: unknown): value is KubeObject {
  return (
    isMap(value) &&
    typeof value.apiVersion === "string" &&
    typeof value.kind === "string" &&
    isMap(value.metadata)
  );
}

/** As `#if` judges it. Labels and annotations are always text, so text that spells false counts as false. */
export function isTruthy(value: unknown): boolean {
  if (typeof value === "string") return value !== "" && !/^\s*false\s*$/i.test(value);
  return Array.isArray(value) ? value.length > 0 : Boolean(value instanceof Numeral ? Number(value) : value);
}

/** A field of the value itself, never one of its prototype. */
export function ownField(value: unknown, name: string): unknown {
  if (
    isAbsent(value) ||
    typeof value === "function" ||
    value instanceof Numeral ||
    !Object.hasOwn(value, name)
  )
    return undefined;
  return (value as Record<string, unknown>)[name];
}

export function describe(value: unknown): string {
  if (isAbsent(value)) return "a missing value";
  if (typeof value === "string") return `the text ${JSON.stringify(value.slice(0, 60))}`;
  if (typeof value === "function") return "a function";
  if (!isScalar(value)) return Array.isArray(value) ? "a list" : "an object";
  return String(value);
}

export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (isAbsent(value)) return "";
  if (value instanceof Date) return value.toISOString();
  if (isScalar(value) && typeof value !== "function") return String(value);
  const remedy = Array.isArray(value) ? "use join, toJson or #each" : "pick a field, or use toJson";
  throw new Error(`${describe(value)} cannot be written as text; ${remedy}`);
}

/** Labels and annotations are always text, so text that spells a number counts as one. */
export function asNumber(value: unknown): number | undefined {
  const isSpelled =
    value instanceof Numeral || (typeof value === "string" && /^[+-]?\d+(\.\d+)?$/.test(value));
  const number = isSpelled ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

export function numberOf(value: unknown): number {
  const number = asNumber(value);
  if (number === undefined) throw new Error(`expected a number, got ${describe(value)}`);
  return number;
}

export function wholeNumberOf(value: unknown, min: number, max = Number.MAX_SAFE_INTEGER): number {
  const number = asNumber(value);
  if (number !== undefined && Number.isInteger(number) && number >= min && number <= max) return number;
  const bounds = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new Error(`expected a whole number ${bounds}, got ${describe(value)}`);
}

/** The API leaves out empty lists, so a missing one is empty. */
export function listOf(value: unknown): readonly unknown[] {
  if (isAbsent(value)) return [];
  if (Array.isArray(value)) return value;
  throw new Error(`expected a list, got ${describe(value)}`);
}

export function mapOf(value: unknown): Record<string, unknown> {
  if (isAbsent(value)) return {};
  if (isMap(value)) return value;
  throw new Error(`expected an object, got ${describe(value)}`);
}

export function sortedEntries(map: Record<string, unknown>): [string, unknown][] {
  return Object.entries(map).sort(([a], [b]) => compareText(a, b));
}

/**
 * For data that is about to be written out. A list that holds another twice, forty times over, is small only
 * until then. `bytesEach` is the memory that the writer takes for a value.
 */
export function checkData(data: unknown, bytesEach = 0): unknown {
  let [count, characters] = [0, 0];
  function measure(value: unknown, depth: number): void {
    checkListSize(++count);
    characters += typeof value === "string" ? value.length : 0;
    checkOutputSize(characters);
    if (isScalar(value)) return;
    if (depth === maxDepth) throw new Error(tooDeep);
    for (const item of Object.values(value as object)) measure(item, depth + 1);
  }
  measure(data, 0);
  const bytes = count * bytesEach + 4 * characters;
  if (bytes > 2 ** 20) checkMemory(bytes);
  return data;
}

/** A copy with each text changed, be it a key or a value. */
export function mapData(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapData(item, change));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapData(item, change)]));
}
