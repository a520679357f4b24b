import type { Command } from "commander";

/** Reads a command line as Go programs do: `-name` for `--name`, `_` for `-`, `-v=2` and `--once=false`. */
export function parseGoFlags<Flags>(command: Command, args: string[]): Flags {
  const words: string[] = [];
  const switches = new Map<string, boolean>();
  const rest = args.values();
  for (const word of rest) {
    const [, name = "", value] = /^--?([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const long = `--${name.replaceAll("_", "-")}`;
    const option = command.options.find((each) => each.long === long || each.short === `-${name}`);
    if (!option) words.push(long === "--help" ? long : word);
    else if (option.required) {
      const given = value ?? rest.next().value;
      words.push(option.long as string, ...(given === undefined ? [] : [given]));
    } else if (value === undefined || /^(1|t|true)$/i.test(value)) words.push(option.long as string);
    else if (/^(0|f|false)$/i.test(value)) switches.set(option.attributeName(), false);
    else command.error(`error: option '${option.long}' takes true or false`);
  }
  return { ...command.parse(words, { from: "user" }).opts(), ...Object.fromEntries(switches) } as Flags;
}

const unitMs: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  h: 36e5,
};
const durationPart = /(\d+(?:\.\d*)?|\.\d+)(ns|[uµμm]?s|m|h)/g;

export const expectedDuration = "expected a duration such as 15s or 1m30s, or a number of seconds";

/** Whole milliseconds in a Go duration or a number of seconds. A negative one is 0, which means "never". */
export function parseGoDuration(value: string | number): number | undefined {
  const [, sign, written = ""] = /^([+-]?)(.*)$/s.exec(String(value).trim()) ?? [];
  const text = /^[\d.]+$/.test(written) ? `${written}s` : written;
  if (!text || text.replace(durationPart, "")) return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(durationPart))
    total += Number(amount) * (unitMs[unit] ?? 0);
  return sign === "-" || total === 0 ? 0 : Math.max(1, Math.round(total));
}
