import { type Methods, methodOf } from "../methods.ts";
import { type GoFunction, Struct, type Value } from "../values.ts";

const methods: Methods<bigint | string> = {
  String: [(value) => String(value)],
  IntValue: [(value) => (/^[+-]?\d{1,18}$/.test(String(value)) ? BigInt(value) : 0n)],
};

/** As it is inside a printed struct, where Go cannot take its address and so finds no `String` method. */
export class BareIntOrString extends Struct {
  readonly goType = "intstr.IntOrString";
  readonly value: bigint | string;

  constructor(value: bigint | string) {
    super();
    this.value = value;
  }

  override field(name: string): Value {
    return this.fields().find(([own]) => own === name)?.[1];
  }

  override fields(): [string, Value][] {
    const isText = typeof this.value === "string";
    return [
      ["Type", isText ? 1n : 0n],
      ["IntVal", isText ? 0n : this.value],
      ["StrVal", isText ? this.value : ""],
    ];
  }

  override method(name: string): GoFunction | undefined {
    return methodOf(methods, this.value, name);
  }

  json(): Value {
    return this.value;
  }
}

export class IntOrString extends BareIntOrString {
  override text(): string {
    return String(this.value);
  }
}
