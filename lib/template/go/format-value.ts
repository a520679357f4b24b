import { TextBuilder } from "../limits.ts";
import { formatInteger, formatNumber, formatText, pad, type Spec } from "./format-scalar.ts";
import { checkDepth, GoMap, Pointer, type Slice, Struct, sortedEntries, type Value } from "./values.ts";

/** Go prints an address that differs in each run. A constant one causes no rewrite. */
const address = 0xc000000000n;

/** `%T` */
export function typeName(value: Value): string {
  if (value === undefined || value === null) return "<nil>";
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint") return "int";
  if (typeof value === "number") return "float64";
  if (value instanceof Uint8Array) return "[]uint8";
  return value.goType ?? "[]interface {}";
}

/** What the value's `String` method gives, if it has one. */
function stringerText(value: Value): string | undefined {
  const target = value instanceof Pointer ? value.target : value;
  return target instanceof Struct ? target.text?.() : undefined;
}

/** Collects formatted text, and stops at the output limit however often a value repeats its parts. */
export class Printer extends TextBuilder {
  /** Go calls no `String` method while it reports a bad verb. */
  #reporting = false;

  argument(value: Value, spec: Spec): void {
    if (value === undefined || value === null) {
      this.write("vT".includes(spec.verb) ? pad("<nil>", spec) : `%!${spec.verb}(<nil>)`);
    } else if (spec.verb === "T") this.write(formatText(typeName(value), { ...spec, verb: "s" }) ?? "");
    else if (spec.verb === "p" && typeof value === "object" && !(value instanceof Struct)) {
      this.#address(value instanceof Pointer && value.target === null ? 0n : address, spec);
    } else if (spec.verb === "p" || spec.verb === "w") this.#badVerb(value, spec);
    else this.#value(value, spec, 0);
  }

  #badVerb(value: Value, spec: Spec, type = typeName(value)): void {
    this.write(`%!${spec.verb}(${type}=`);
    this.#reporting = true;
    this.#value(value, { ...spec, verb: "v" }, 0);
    this.#reporting = false;
    this.write(")");
  }

  #value(value: Value, spec: Spec, depth: number, type?: string): void {
    checkDepth(depth);
    if (value === undefined || value === null) this.write(spec.goSyntax ? "interface {}(nil)" : "<nil>");
    else if (typeof value !== "object") this.#scalar(value, spec, type);
    else if (value instanceof Uint8Array) this.#bytes(value, spec, depth);
    else if (Array.isArray(value)) this.#slice(value, spec, depth);
    else if (value instanceof GoMap) this.#map(value, spec, depth);
    else {
      const usesString = !this.#reporting && !spec.goSyntax && "vsqxX".includes(spec.verb);
      const text = usesString ? stringerText(value) : undefined;
      if (text !== undefined) this.#scalar(text, spec);
      else if (value instanceof Pointer) this.#pointer(value, spec, depth);
      else this.#struct(value, spec, depth);
    }
  }

  #scalar(value: string | bigint | number | boolean, spec: Spec, type?: string): void {
    let text: string | undefined;
    if (typeof value === "string") text = formatText(value, spec);
    else if (typeof value === "bigint") text = formatInteger(value, spec);
    else if (typeof value === "number") text = formatNumber(value, spec);
    else if ("tv".includes(spec.verb)) text = pad(String(value), spec);
    if (text === undefined) this.#badVerb(value, spec, type);
    else this.write(text);
  }

  #list<T>(open: string, items: Iterable<T>, close: string, spec: Spec, print: (item: T) => void): void {
    let separator = "";
    this.write(open);
    for (const item of items) {
      this.write(separator);
      print(item);
      separator = spec.goSyntax ? ", " : " ";
    }
    this.write(close);
  }

  #bytes(bytes: Uint8Array, spec: Spec, depth: number): void {
    if ("sqxX".includes(spec.verb)) this.write(formatText(bytes, spec) ?? "");
    else {
      const each = spec.goSyntax ? { ...spec, verb: "x", sharp: true } : spec;
      const [open, close] = spec.goSyntax ? [depth ? "[]uint8{" : "[]byte{", "}"] : ["[", "]"];
      this.#list(open, bytes, close, spec, (byte) => this.#scalar(BigInt(byte), each, "uint8"));
    }
  }

  #slice(slice: Slice, spec: Spec, depth: number): void {
    const [open, close] = spec.goSyntax ? [`${typeName(slice)}{`, "}"] : ["[", "]"];
    if (spec.goSyntax && slice.isNil) this.write(`${typeName(slice)}(nil)`);
    else this.#list(open, slice, close, spec, (item) => this.#value(item, spec, depth + 1));
  }

  #map(map: GoMap, spec: Spec, depth: number): void {
    const [open, close] = spec.goSyntax ? [`${map.goType}{`, "}"] : ["map[", "]"];
    if (spec.goSyntax && map.isNil) this.write(`${map.goType}(nil)`);
    else {
      this.#list(open, sortedEntries(map), close, spec, ([key, item]) => {
        this.#scalar(key, spec);
        this.write(":");
        this.#value(item, spec, depth + 1);
      });
    }
  }

  #struct(struct: Struct, spec: Spec, depth: number): void {
    const underlying = struct.underlying?.();
    if (underlying !== undefined) this.#value(underlying, spec, depth + 1, struct.goType);
    else {
      this.#list(spec.goSyntax ? `${struct.goType}{` : "{", struct.fields(), "}", spec, ([name, item]) => {
        if (spec.fieldNames || spec.goSyntax) this.write(`${name}:`);
        this.#value(item, spec, depth + 1);
      });
    }
  }

  #pointer(pointer: Pointer, spec: Spec, depth: number): void {
    const { target, goType } = pointer;
    const at = target === null ? 0n : address;
    if (depth === 0 && typeof target === "object" && target !== null) {
      this.write("&");
      this.#value(target, spec, 1);
    } else if (spec.goSyntax) this.write(`(${goType})(${at ? `0x${at.toString(16)}` : "nil"})`);
    else if (spec.verb === "v" && !at) this.write(pad("<nil>", spec));
    else if (spec.verb === "v") this.#address(at, spec);
    else if ("bodxX".includes(spec.verb)) this.#scalar(at, spec);
    else this.#badVerb(pointer, spec);
  }

  #address(at: bigint, spec: Spec): void {
    this.#scalar(at, { ...spec, verb: "x", sharp: !spec.sharp });
  }
}
