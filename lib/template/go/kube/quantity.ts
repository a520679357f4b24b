import { type Method, type Methods, methodOf } from "../methods.ts";
import { type GoFunction, GoMap, Pointer, Struct, sortedEntries, type Value } from "../values.ts";

const syntax = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;

/** Rounds away from zero, as every conversion of a quantity does. */
function timesPowerOfTen(value: bigint, exponent: number): bigint {
  if (exponent >= 0) return value * 10n ** BigInt(exponent);
  const divisor = 10n ** BigInt(-exponent);
  return (value + (value < 0n ? 1n - divisor : divisor - 1n)) / divisor;
}

function compare(left: bigint, right: bigint): bigint {
  return left < right ? -1n : left > right ? 1n : 0n;
}

function quantityOf(value: Value): Quantity {
  const target = value instanceof Pointer ? value.target : value;
  if (target instanceof Quantity) return target;
  throw new Error("a quantity can be compared only with another; use CmpInt64 for a number");
}

function scaledValue(quantity: Quantity, scale: bigint): bigint {
  if (scale < -99n || scale > 99n) throw new Error(`the scale ${scale} is not between -99 and 99`);
  return quantity.scaled(Number(scale));
}

const asFloat: Method<Quantity> = [(quantity) => Number(`${quantity.scaled(-9)}e-9`)];
const order = (quantity: Quantity, other: Value) =>
  compare(quantity.scaled(-9), quantityOf(other).scaled(-9));

const methods: Methods<Quantity> = {
  String: [(quantity) => quantity.text()],
  Value: [(quantity) => quantity.scaled(0)],
  MilliValue: [(quantity) => quantity.scaled(-3)],
  ScaledValue: [scaledValue, "int"],
  IsZero: [(quantity) => quantity.scaled(0) === 0n],
  Sign: [(quantity) => compare(quantity.scaled(0), 0n)],
  AsApproximateFloat64: asFloat,
  AsFloat64Slow: asFloat,
  Cmp: [order, "any"],
  Equal: [(quantity, other: Value) => order(quantity, other) === 0n, "any"],
  CmpInt64: [(quantity, other: bigint) => compare(quantity.scaled(-9), timesPowerOfTen(other, 9)), "int"],
};

export class Quantity extends Struct {
  readonly goType = "resource.Quantity";
  readonly #text: string;

  /** The API server sends the canonical spelling, which is also what Go prints. */
  constructor(text: string) {
    super();
    this.#text = text;
  }

  /** The amount in units of ten to the power of `scale`. */
  scaled(scale: number): bigint {
    const parts = syntax.exec(this.#text);
    if (!parts) throw new Error(`${JSON.stringify(this.#text)} is not a quantity`);
    const [, sign, whole, fraction = "", binary, decimal, exponent = "0"] = parts;
    const digits = BigInt(`${sign}${whole}${fraction}`) << BigInt(10 * " KMGTPE".indexOf(binary ?? " "));
    const power = decimal ? 3 * "num kMGTPE".indexOf(decimal) - 9 : Number(exponent);
    return timesPowerOfTen(digits, power - fraction.length - scale);
  }

  override field(name: string): Value {
    if (name !== "Format") return undefined;
    if (this.#text.endsWith("i")) return "BinarySI";
    return /e[+-]?\d/i.test(this.#text) ? "DecimalExponent" : "DecimalSI";
  }

  override fields(): [string, Value][] {
    return [
      ["s", this.#text],
      ["Format", this.field("Format")],
    ];
  }

  override method(name: string): GoFunction | undefined {
    return methodOf(methods, this, name);
  }

  json(): Value {
    return this.#text;
  }

  override text(): string {
    return this.#text;
  }
}

function amount(list: ResourceList, name: string): Value {
  return new Pointer("*resource.Quantity", list.field(name) ?? new Quantity("0"));
}

const listMethods: Methods<ResourceList> = {
  Cpu: [(list) => amount(list, "cpu")],
  Memory: [(list) => amount(list, "memory")],
  Storage: [(list) => amount(list, "storage")],
  Pods: [(list) => amount(list, "pods")],
  StorageEphemeral: [(list) => amount(list, "ephemeral-storage")],
  Name: [amount, "string", "string"],
};

export class ResourceList extends Struct {
  readonly goType = "v1.ResourceList";
  readonly #map: GoMap;

  constructor(map: GoMap) {
    super();
    this.#map = map;
  }

  override field(name: string): Value {
    return this.#map.get(name);
  }

  override fields(): [string, Value][] {
    return [...sortedEntries(this.#map)];
  }

  override method(name: string): GoFunction | undefined {
    return methodOf(listMethods, this, name);
  }

  json(): Value {
    return this.#map.isNil ? null : new GoMap(this.fields());
  }

  override underlying(): GoMap {
    return this.#map;
  }
}
