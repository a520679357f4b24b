import { type AccessOptions, accessNeeds, type Need } from "../access/needs.ts";
import { templateReads } from "../access/template-reads.ts";
import type { Config } from "../config/schema/config.ts";
import { messageOf } from "../util/errors.ts";

export interface KnownNeeds {
  needs: Need[];
  /** The first line of the fault of each template whose queries could not be told. */
  unknown: string[];
}

/** A broken template must not hide what the rest of the config needs. */
export async function knownNeeds(config: Config, options: AccessOptions): Promise<KnownNeeds> {
  const unknown: string[] = [];
  async function isSound(use: Parameters<typeof templateReads>[1]): Promise<boolean> {
    try {
      await templateReads(config, use);
      return true;
    } catch (error) {
      unknown.push(messageOf(error).replace(/:?\n.*/s, ""));
      return false;
    }
  }
  const outputs: Config["outputs"] = {};
  for (const [key, output] of Object.entries(config.outputs)) {
    if (await isSound(output)) outputs[key] = output;
  }
  const dns: Config["dns"] = config.dns && { ...config.dns, records: [] };
  for (const record of config.dns?.records ?? []) {
    const { template } = record;
    if (!template || (await isSound({ ...record, template, allowSecrets: false }))) dns?.records.push(record);
  }
  return { needs: (await accessNeeds({ ...config, outputs, dns }, options)).needs, unknown };
}
