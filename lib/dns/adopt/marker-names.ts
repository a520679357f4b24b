import { normalizeName } from "../model/names.ts";

/** How external-dns was told to name its TXT markers. */
export interface Naming {
  prefix?: string;
  suffix?: string;
  wildcardReplacement?: string;
}

const typeField = "%{record_type}";

/** With every `\ooo` decoded, since an affix may hold any character. */
export function decodedName(listed: string): string {
  return normalizeName(listed).replace(/\\([0-3][0-7]{2})/g, (_, octal: string) =>
    String.fromCharCode(Number.parseInt(octal, 8)),
  );
}

/** The marker's name since external-dns 0.12. */
export function typedName(name: string, type: string, naming: Naming): string {
  const lower = type.toLowerCase();
  return affixed(name, isTemplated(naming) ? "" : `${lower}-`, naming).replaceAll(typeField, lower);
}

/** The marker's name up to external-dns 0.17. A templated affix never had one. */
export function oldName(name: string, naming: Naming): string | undefined {
  return isTemplated(naming) ? undefined : affixed(name, "", naming);
}

function isTemplated({ prefix = "", suffix = "" }: Naming): boolean {
  return (prefix + suffix).toLowerCase().includes(typeField);
}

function affixed(name: string, lead: string, naming: Naming): string {
  const { prefix = "", suffix = "", wildcardReplacement } = naming;
  const [first, ...rest] = name.split(".");
  const label = (first === "*" && wildcardReplacement) || first;
  return [`${prefix}${lead}${label}${suffix}`, ...rest].join(".").toLowerCase();
}
