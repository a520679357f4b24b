import { quote } from "../format.ts";
import { method } from "../methods.ts";
import { compareText, type GoFunction, Pointer, Struct, type Value } from "../values.ts";

const identifiers = "[\\dA-Za-z-]+(?:\\.[\\dA-Za-z-]+)*";
/** Captures the prerelease and the metadata. */
export const suffixPattern = `(?:-(${identifiers}))?(?:\\+(${identifiers}))?`;
const pattern = new RegExp(`^v?(\\d+)(?:\\.(\\d+))?(?:\\.(\\d+))?${suffixPattern}$`);

function compareIdentifiers(left: string, right: string): number {
  const [leftNumeric, rightNumeric] = [left, right].map((part) => /^\d+$/.test(part));
  if (leftNumeric && rightNumeric) return Number(BigInt(left) - BigInt(right));
  if (leftNumeric !== rightNumeric) return leftNumeric ? -1 : 1;
  return compareText(left, right);
}

function comparePrereleases(left: string, right: string): number {
  if (!left || !right) return right.length - left.length;
  const [ours, theirs] = [left.split("."), right.split(".")];
  for (const [at, part] of ours.slice(0, theirs.length).entries()) {
    const order = compareIdentifiers(part, theirs[at] ?? "");
    if (order !== 0) return order;
  }
  return ours.length - theirs.length;
}

/** A version as Masterminds/semver reads one: the `v`, the minor and the patch are optional. */
export class Version extends Struct {
  readonly goType = "semver.Version";
  readonly major: bigint;
  readonly minor: bigint;
  readonly patch: bigint;
  readonly prerelease: string;
  readonly metadata: string;
  readonly original: string;

  constructor(text: string) {
    super();
    const [, major, minor = "0", patch = "0", prerelease = "", metadata = ""] = pattern.exec(text) ?? [];
    if (
      !major ||
      /(^|\.)0\d+(\.|$)/.test(prerelease) ||
      [major, minor, patch].some((part) => BigInt(part) >> 64n)
    ) {
      throw new Error(`invalid semantic version ${quote(text)}`);
    }
    this.major = BigInt(major);
    this.minor = BigInt(minor);
    this.patch = BigInt(patch);
    this.prerelease = prerelease;
    this.metadata = metadata;
    this.original = text;
  }

  compare(other: Version): number {
    const order = this.major - other.major || this.minor - other.minor || this.patch - other.patch;
    return Math.sign(Number(order) || comparePrereleases(this.prerelease, other.prerelease));
  }
  override fields(): [string, Value][] {
    const { major, minor, patch, prerelease, metadata, original } = this;
    return Object.entries({ major, minor, patch, pre: prerelease, metadata, original });
  }
  override method(name: string): GoFunction | undefined {
    const { major, minor, patch, prerelease, metadata, original } = this;
    const next = (text: string) => new Version((original[0] === "v" ? "v" : "") + text);
    const against = (decide: (order: number) => Value) =>
      method((other: Value) => {
        const version = other instanceof Pointer ? other.target : other;
        if (version instanceof Version) return decide(this.compare(version));
        throw new Error("wrong type for value; expected *semver.Version");
      }, "any");
    const methods: Record<string, GoFunction> = {
      Major: method(() => major),
      Minor: method(() => minor),
      Patch: method(() => patch),
      Prerelease: method(() => prerelease),
      Metadata: method(() => metadata),
      Original: method(() => original),
      String: method(() => this.text()),
      IncMajor: method(() => next(`${major + 1n}.0.0`)),
      IncMinor: method(() => next(`${major}.${minor + 1n}.0`)),
      IncPatch: method(() => next(`${major}.${minor}.${prerelease ? patch : patch + 1n}`)),
      SetPrerelease: method((text: string) => next(this.#textWith(text, metadata)), "string"),
      SetMetadata: method((text: string) => next(this.#textWith(prerelease, text)), "string"),
      Compare: against(BigInt),
      Equal: against((order) => order === 0),
      LessThan: against((order) => order < 0),
      LessThanEqual: against((order) => order <= 0),
      GreaterThan: against((order) => order > 0),
      GreaterThanEqual: against((order) => order >= 0),
    };
    return Object.hasOwn(methods, name) ? methods[name] : undefined;
  }
  json(): Value {
    return this.text();
  }
  override text(): string {
    return this.#textWith(this.prerelease, this.metadata);
  }
  #textWith(prerelease: string, metadata: string): string {
    return `${this.major}.${this.minor}.${this.patch}${prerelease && `-${prerelease}`}${metadata && `+${metadata}`}`;
  }
}
