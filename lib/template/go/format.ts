import type { Spec } from "./format-scalar.ts";
import { Printer, typeName } from "./format-value.ts";
import type { Value } from "./values.ts";

export { quote } from "./format-scalar.ts";
export { typeName };

const plain: Spec = { verb: "v" };
const maxWidth = 1_000_000;
const flags = { "+": "plus", "-": "minus", "#": "sharp", " ": "space", "0": "zero" } as const;

/** `%v` */
export function formatValue(value: Value): string {
  if (typeof value === "string") return value;
  if (typeof value === "bigint") return String(value);
  return sprint([value]);
}

export function sprint(args: readonly Value[]): string {
  const printer = new Printer();
  for (const [at, value] of args.entries()) {
    if (at > 0 && typeof value !== "string" && typeof args[at - 1] !== "string") printer.write(" ");
    printer.argument(value, plain);
  }
  return printer.toString();
}

export function sprintln(args: readonly Value[]): string {
  return sprint([...args.flatMap((value, at) => (at > 0 ? [" ", value] : [value])), "\n"]);
}

export function sprintf(format: string, args: readonly Value[]): string {
  return new Formatter(format, args).run();
}

class Formatter {
  readonly #format: string;
  readonly #args: readonly Value[];
  readonly #printer = new Printer();
  #at = 0;
  #next = 0;
  #reordered = false;
  #badIndex = false;

  constructor(format: string, args: readonly Value[]) {
    this.#format = format;
    this.#args = args;
  }

  run(): string {
    const format = this.#format;
    for (let start = format.indexOf("%"); start >= 0; start = format.indexOf("%", this.#at)) {
      this.#printer.write(format.slice(this.#at, start));
      this.#at = start + 1;
      this.#directive();
    }
    this.#printer.write(format.slice(this.#at));
    if (!this.#reordered && this.#next < this.#args.length) this.#extras();
    return this.#printer.toString();
  }

  #extras(): void {
    for (const [at, value] of this.#args.slice(this.#next).entries()) {
      this.#printer.write(at === 0 ? "%!(EXTRA " : ", ");
      if (value !== undefined && value !== null) this.#printer.write(`${typeName(value)}=`);
      this.#printer.argument(value, plain);
    }
    this.#printer.write(")");
  }

  #directive(): void {
    const spec = this.#spec();
    const { verb } = spec;
    if (verb === "") this.#printer.write("%!(NOVERB)");
    else if (verb === "%") this.#printer.write("%");
    else if (this.#badIndex) this.#printer.write(`%!${verb}(BADINDEX)`);
    else if (this.#next >= this.#args.length) this.#printer.write(`%!${verb}(MISSING)`);
    else {
      if (verb === "v" || verb === "w") {
        [spec.goSyntax, spec.fieldNames, spec.sharp, spec.plus] = [spec.sharp, spec.plus, false, false];
      }
      this.#printer.argument(this.#args[this.#next++], spec);
    }
  }

  #spec(): Spec {
    const spec: Spec = { verb: "" };
    this.#badIndex = false;
    for (const flag of this.#take(/[-+# 0]*/y)) spec[flags[flag as keyof typeof flags]] = true;
    let indexed = this.#index();
    if (this.#skip("*")) {
      const width = this.#star();
      if (width === undefined) this.#printer.write("%!(BADWIDTH)");
      else if (width < 0) spec.minus = true;
      spec.width = Math.abs(width ?? 0);
      indexed = false;
    } else {
      spec.width = this.#number();
      if (indexed && spec.width !== undefined) this.#badIndex = true;
    }
    if (this.#at + 1 < this.#format.length && this.#skip(".")) {
      if (indexed) this.#badIndex = true;
      indexed = this.#index();
      if (this.#skip("*")) {
        const precision = this.#star() ?? -1;
        if (precision < 0) this.#printer.write("%!(BADPREC)");
        else spec.precision = precision;
        indexed = false;
      } else spec.precision = this.#number() ?? 0;
    }
    if (!indexed) this.#index();
    spec.verb = this.#take(/./suy);
    return spec;
  }

  #take(pattern: RegExp): string {
    pattern.lastIndex = this.#at;
    const text = pattern.exec(this.#format)?.[0] ?? "";
    this.#at += text.length;
    return text;
  }

  #skip(character: string): boolean {
    if (this.#format[this.#at] !== character) return false;
    this.#at++;
    return true;
  }

  #number(): number | undefined {
    const digits = this.#take(/\d*/y);
    if (Number(digits) > maxWidth) throw new Error(`a width or precision is over the limit of ${maxWidth}`);
    return digits ? Number(digits) : undefined;
  }

  #star(): number | undefined {
    if (this.#next >= this.#args.length) return undefined;
    const value = this.#args[this.#next++];
    return typeof value === "bigint" && Math.abs(Number(value)) <= maxWidth ? Number(value) : undefined;
  }

  /** Reads `[n]`, and says whether one was there. */
  #index(): boolean {
    if (!this.#skip("[")) return false;
    this.#reordered = true;
    const end = this.#at + 1 < this.#format.length ? this.#format.indexOf("]", this.#at) : -1;
    const digits = end < 0 ? "" : this.#format.slice(this.#at, end);
    if (end >= 0) this.#at = end + 1;
    const isNumber = /^\d+$/.test(digits);
    if (isNumber && Number(digits) >= 1 && Number(digits) <= this.#args.length)
      this.#next = Number(digits) - 1;
    else this.#badIndex = true;
    return isNumber;
  }
}
