import { fromJs } from "../json.ts";
import { Struct, type Value } from "../values.ts";

/** The set of fields in a `managedFields` entry, which Go keeps as raw JSON. */
export class FieldsV1 extends Struct {
  readonly goType = "v1.FieldsV1";
  readonly #data: unknown;

  constructor(data: unknown) {
    super();
    this.#data = data ?? null;
  }

  override field(name: string): Value {
    return name === "Raw" ? Buffer.from(this.text()) : undefined;
  }

  override fields(): [string, Value][] {
    return [["Raw", this.field("Raw")]];
  }

  json(): Value {
    return fromJs(this.#data, { integers: true });
  }

  override text(): string {
    return JSON.stringify(this.#data);
  }
}
