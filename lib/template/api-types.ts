// Which fields the objects of Kubernetes' built-in kinds can have. infra/api-types.mjs writes the table.
import table from "./api-types.json" with { type: "json" };

/** A model's name, `[]T` for a list, `{}T` for a map, `*` for anything, or "" for text, a number or a flag. */
export type ApiType = string;

export const anything: ApiType = "*";
/** Of an object that is no built-in kind. It may have any field, but its metadata is the API's. */
const custom: ApiType = "Custom";

const kinds: Record<string, ApiType | undefined> = table.kinds;
const definitions: Record<string, string | undefined> = table.types;
const models = new Map<ApiType, ReadonlyMap<string, ApiType> | undefined>();

function modelOf(type: ApiType): ReadonlyMap<string, ApiType> | undefined {
  if (!models.has(type)) {
    const fields = definitions[type]?.split(" ").map((field) => field.split(":"));
    models.set(type, fields && new Map(fields.map(([name = "", inner = ""]) => [name, inner])));
  }
  return models.get(type);
}

export function typeOfKind({ apiVersion, kind }: { apiVersion: string; kind: string }): ApiType {
  return kinds[`${apiVersion} ${kind}`] ?? custom;
}

/** Undefined where there is no fixed set of names. */
export function fieldsOf(type: ApiType): string[] | undefined {
  const model = modelOf(type);
  return model && [...model.keys()];
}

export const isListType = (type: ApiType): boolean => type.startsWith("[]");

export function isModelField(type: ApiType, name: string): boolean {
  return modelOf(type)?.has(name) ?? false;
}

/** The type of a field, entry or item. Undefined where there can be none of that name. */
export function typeInside(type: ApiType, name: string): ApiType | undefined {
  if (type === anything) return anything;
  if (type === custom) return name === "metadata" ? "V1ObjectMeta" : anything;
  if (type.startsWith("{}")) return type.slice(2);
  if (isListType(type) && /^\d+$/.test(name)) return type.slice(2);
  if (type === "" || isListType(type)) return name === "length" ? "" : undefined;
  return modelOf(type)?.get(name);
}

/** Adds the names of the fields that `data` has and its type lacks: those of another version of Kubernetes. */
export function addUnknownFields(data: unknown, type: ApiType, names: Set<string>): void {
  if (typeof data !== "object" || data === null || type === anything || type === "") return;
  for (const [name, value] of Object.entries(data)) {
    const inner = typeInside(type, name);
    if (inner === undefined) names.add(name);
    else addUnknownFields(value, inner, names);
  }
}
