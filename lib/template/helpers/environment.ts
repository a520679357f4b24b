import { randomInt, randomUUID } from "node:crypto";
import { parseDuration } from "../../config/schema/duration.ts";
import { Numeral } from "../../util/numeral.ts";
import { describe, numberOf, textOf } from "../values.ts";
import { type Helper, type Helpers, pure } from "./helper.ts";

function volatile(count: number, compute: (...args: unknown[]) => unknown): Helper {
  return {
    arity: [count, count],
    call(args, _, run) {
      run.volatile = true;
      return compute(...args);
    },
  };
}

/** A time of day needs its offset, or the result would depend on the machine's time zone. */
const isoTime = /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/;

function dateOf(value: unknown): Date {
  const text = textOf(value);
  const date = new Date(
    typeof value === "number" || value instanceof Numeral
      ? Number(value) * 1000
      : isoTime.test(text)
        ? text
        : Number.NaN,
  );
  if (Number.isNaN(date.getTime())) {
    throw new Error(`expected a time such as 2030-01-02T03:04:05Z, got ${describe(value)}`);
  }
  return date;
}

const offsetsInIso: Record<string, number> = { YYYY: 0, MM: 5, DD: 8, HH: 11, mm: 14, ss: 17 };

function formatDate(time: unknown, format: unknown): string {
  const iso = dateOf(time).toISOString();
  return textOf(format).replace(/YYYY|MM|DD|HH|mm|ss/g, (token) => {
    const start = offsetsInIso[token] ?? 0;
    return iso.slice(start, start + token.length);
  });
}

function addTime(time: unknown, duration: unknown): string {
  const text = textOf(duration);
  const ms = parseDuration(text.replace(/^-/, ""));
  if (ms === undefined)
    throw new Error(`expected a duration such as 90s or -1h30m, got ${describe(duration)}`);
  return new Date(dateOf(time).getTime() + (text.startsWith("-") ? -ms : ms)).toISOString();
}

export const environmentHelpers: Helpers = {
  env: { arity: [1, 1], call: ([name], _, run) => run.env(textOf(name), undefined) },
  now: volatile(0, () => new Date().toISOString()),
  uuid: volatile(0, () => randomUUID()),
  randomInt: volatile(2, (min, end) => randomInt(numberOf(min), numberOf(end))),
  formatDate: pure(2, 2, formatDate),
  unixTime: pure(1, 1, (time) => Math.floor(dateOf(time).getTime() / 1000)),
  addTime: pure(2, 2, addTime),
};
