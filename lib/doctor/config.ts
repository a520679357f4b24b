import { readText } from "../config/files.ts";
import { loadConfig } from "../config/load.ts";
import type { Config } from "../config/schema/config.ts";
import { parseYamlDocuments } from "../config/yaml/parse.ts";
import { ConfigError } from "../util/errors.ts";
import { sizeLimits } from "../util/limits.ts";
import { about, type Deadline, type Finding, failed, ok, skipped } from "./finding.ts";

export interface CheckedConfig {
  findings: Finding[];
  /** Absent where it is bad. */
  config?: Config;
  namesStore?: boolean;
}

export async function checkConfig(location: string, deadline: Deadline): Promise<CheckedConfig> {
  try {
    const config = await loadConfig(location, deadline());
    // Loading fills the default in, which hides whether the file has a `store`.
    const text = await readText(config.location, sizeLimits.config, deadline());
    const written = parseYamlDocuments(text, location);
    const namesStore =
      Boolean(process.env.KUBECAST_STORE) || written.some((data) => (data as Partial<Config> | null)?.store);
    return { findings: about("config", location, ok("it is valid")), config, namesStore };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const remedy = error.cause
      ? "name the config with -c FILE, or write one with `kubecast init`"
      : "correct it there; kubecast.schema.json describes every key";
    const faults = error.message.split("\n").map((line) => failed(line, remedy));
    return {
      findings: about("config", location, ...faults, skipped("every other check needs a valid config")),
    };
  }
}
