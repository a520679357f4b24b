import { randomBytes } from "node:crypto";

/** Takes the place of interpolated values while YAML is parsed, so that the parser never sees them. */
export class Placeholders {
  // Letters and digits mean the same in every YAML context.
  readonly #prefix = `k${randomBytes(10).toString("hex")}x`;
  readonly #any = new RegExp(`${this.#prefix}(\\d+)x`, "g");
  readonly #whole = new RegExp(`^${this.#prefix}(\\d+)x$`);
  #held: { value: unknown; text: string }[] = [];

  add(value: unknown, text: string): string {
    return `${this.#prefix}${this.#held.push({ value, text }) - 1}x`;
  }

  clear(): void {
    this.#held = [];
  }

  occurIn(text: string): boolean {
    return text.includes(this.#prefix);
  }

  /** The value itself where an unquoted scalar is one placeholder, otherwise text. */
  fill(scalar: string, plain: boolean): unknown {
    const whole = plain ? this.#whole.exec(scalar) : null;
    // As plain data, in which a `Numeral` is its number.
    if (whole) return JSON.parse(JSON.stringify(this.#held[Number(whole[1])]?.value ?? null));
    return scalar.replace(this.#any, (_, index) => this.#held[Number(index)]?.text ?? "");
  }

  /** For messages: the template's own text, with no value. */
  mask(text: string): string {
    return text.replace(this.#any, "{{…}}");
  }
}
