const field = /\{\{\s*([^{}]*?)\s*\}\}/g;

export interface NameFields {
  plain: Record<string, string | undefined>;
  /** Such as `labels`, read as `{{labels.KEY}}`. */
  maps: Record<string, Record<string, string> | undefined>;
}

/** Fills in a name such as `{{name}}.example.com`. Go's `{{.Name}}` reads the same. Throws for an absent field. */
export function fillName(template: string, { plain, maps }: NameFields): string {
  const own = <Value>(from: Record<string, Value> | undefined, key: string): Value | undefined =>
    from && Object.hasOwn(from, key) ? from[key] : undefined;
  return template.replace(field, (_, path: string) => {
    const [, first = "", key] = /^\.?([^.]*)(?:\.\[?(.+?)\]?)?$/.exec(path) ?? [];
    const value =
      key === undefined ? own(plain, first.toLowerCase()) : own(own(maps, first.toLowerCase()), key);
    if (value) return value;
    const known = [...Object.keys(plain), ...Object.keys(maps).map((name) => `${name}.KEY`)];
    throw new Error(`it has no ${path}; the fields are ${known.slice(0, -1).join(", ")} and ${known.at(-1)}`);
  });
}
