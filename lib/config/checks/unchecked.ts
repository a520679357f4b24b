// For data that the schema has not passed: whatever has the wrong type reads as empty.

export type Mapping = Record<string, unknown>;

export function mappingOf(value: unknown): Mapping {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Mapping) : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
