import { integerOf, type Numeral } from "../../util/numeral.ts";
import { Struct, type Value } from "./values.ts";

/** A number that prints as it was typed, such as `0640`. */
export class TypedNumber extends Struct {
  readonly goType: string;
  readonly numeral: Numeral;
  readonly #value: bigint | number;

  constructor(numeral: Numeral) {
    super();
    this.numeral = numeral;
    this.#value = integerOf(numeral) ?? integerOf(Number(numeral)) ?? Number(numeral);
    this.goType = typeof this.#value === "bigint" ? "int" : "float64";
  }

  json(): Value {
    return this.#value;
  }

  override text(): string {
    return this.numeral.text;
  }

  override underlying(): Value {
    return this.#value;
  }
}

export function plainNumber(value: Value): Value {
  return value instanceof TypedNumber ? value.underlying() : value;
}
