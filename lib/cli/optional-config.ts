import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { configFrom, loadConfig } from "../config/load.ts";
import type { Config } from "../config/schema/config.ts";
import { defaultConfig } from "./arguments.ts";

/** The named config, else ./kubecast.yaml, else an empty one, whose cluster is kubectl's current context. */
export async function optionalConfig(location: string | undefined): Promise<Config> {
  if (location === undefined && !existsSync(defaultConfig)) return configFrom({}, resolve(defaultConfig));
  return loadConfig(location ?? defaultConfig);
}
