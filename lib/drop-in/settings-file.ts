import { resolve } from "node:path";
import * as z from "zod";
import { isRecord } from "../cluster/objects.ts";
import { readText } from "../config/files.ts";
import { suggest } from "../config/nearest.ts";
import { validate } from "../config/validate.ts";
import { parseYamlDocuments } from "../config/yaml/parse.ts";
import { ConfigError, messageOf } from "../util/errors.ts";
import { sizeLimits } from "../util/limits.ts";

export interface SettingsFile {
  location: string;
  data: unknown;
}

/** Go's YAML reads any scalar into a string. */
export const scalarText = z
  .union([z.string(), z.number(), z.boolean()], { error: "expected text" })
  .transform(String);

export async function readSettings(location: string): Promise<SettingsFile> {
  try {
    const text = await readText(resolve(location), sizeLimits.config);
    return { location, data: parseYamlDocuments(text, location)[0] };
  } catch (error) {
    throw new ConfigError(messageOf(error), { cause: error });
  }
}

/** Those tools ignore an unknown key and one with no value, so a file that they took must not be refused. */
export function lenientObject<Shape extends z.ZodRawShape>(shape: Shape, warnings: string[]) {
  const names = Object.keys(shape);
  return z.preprocess((data) => {
    if (!isRecord(data)) return data ?? {};
    const entries = Object.entries(data).flatMap(([key, value]) => {
      const name = names.find((each) => each.toLowerCase() === key.toLowerCase());
      if (!name) warnings.push(`the key ${JSON.stringify(key)} is ignored; ${suggest(key, names)}`);
      return name && value !== null ? [[name, value]] : [];
    });
    return Object.fromEntries(entries);
  }, z.object(shape));
}

export function settingsOf<Schema extends z.ZodType>(file: SettingsFile | undefined, schema: Schema) {
  return validate(file?.data ?? {}, file?.location ?? "", { schema });
}
