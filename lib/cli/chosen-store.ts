import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { isS3Url } from "../aws/s3-url.ts";
import type { Config } from "../config/schema/config.ts";
import { openStore } from "../store/open.ts";
import type { ListableStore } from "../store/store.ts";
import { ConfigError } from "../util/errors.ts";
import { configOption, defaultConfig, namedConfig, optionalConfig } from "./arguments.ts";
import { type Service, serviceWithStore } from "./deployed-folder.ts";
import { log } from "./terminal.ts";

export interface StoreFlags {
  config?: string;
  store?: string;
}

export const findingTheStore =
  "For deployed functions, give their store: --store s3://BUCKET/PREFIX, or set KUBECAST_STORE. `npx serverless info --verbose` prints it as KubecastStore";

/** For commands that must work in an emergency, when the config may be broken or out of reach. */
export function withStoreOptions(command: Command): Command {
  const store = new Option("--store <location>", "an s3:// URL or a folder, in place of the config's store");
  return command.addOption(configOption()).addOption(store.conflicts("config"));
}

const usingTheFolder = "If passes on this host do use the folder, set KUBECAST_STORE to it";

const wrongStore = ({ store }: Config, { file }: Service): string =>
  `the config has no store, so the functions of ${file} use their stack's bucket, and not ${store}`;

/** For a command that compares with the store or writes to it. A project may try its config out before it deploys. */
export async function configWithStore(location: string | undefined, signal?: AbortSignal): Promise<Config> {
  const config = await namedConfig(location, signal);
  const service = await serviceWithStore(config);
  if (!service) return config;
  const fault = wrongStore(config, service);
  const remedy =
    "set KUBECAST_STORE to their store, which `npx serverless info --verbose` prints as KubecastStore";
  if (service.hasRun) throw new ConfigError(`${fault}; ${remedy}. ${usingTheFolder}`);
  log("warning", `${fault}, which this command uses. If they are deployed, ${remedy}`);
  return config;
}

export async function storeLocation({ config, store }: StoreFlags): Promise<string> {
  if (store === undefined) {
    const found = config !== undefined || existsSync(defaultConfig) || process.env.KUBECAST_STORE;
    if (!found) throw new ConfigError(`there is no ${defaultConfig} to name the store. ${findingTheStore}`);
    const loaded = await optionalConfig(config);
    const service = await serviceWithStore(loaded);
    // These commands are for passes that are running, so it has been deployed from somewhere.
    if (service)
      throw new ConfigError(`${wrongStore(loaded, service)}. ${findingTheStore}. ${usingTheFolder}`);
    return loaded.store;
  }
  if (store === "") throw new ConfigError("--store is empty; give an s3:// URL or a folder");
  return isS3Url(store) ? store : resolve(store);
}

/** A pause in a folder that no pass uses would stop nothing. */
export async function existingStore(flags: StoreFlags): Promise<ListableStore> {
  const location = await storeLocation(flags);
  if (isS3Url(location) || existsSync(location)) return openStore(location);
  throw new ConfigError(
    `the store ${location} does not exist. ${findingTheStore}. If passes on this host do use that folder, create it`,
  );
}
