import { resolve } from "node:path";
import { openClusters } from "../cluster/clusters.ts";
import { configFrom } from "../config/load.ts";
import type { Config } from "../config/schema/config.ts";
import type { CommandResult } from "../install/types.ts";
import type { Runtime } from "../pass/runtime.ts";
import { FolderStore } from "../store/folder.ts";
import { loadTemplate } from "../template/load.ts";
import { ConfigError, messageOf } from "../util/errors.ts";
import type { Log } from "./log.ts";
import { openStateFolder, printingStore, stateFolders, writingStore } from "./stores.ts";
import type { Translation } from "./translation.ts";

export interface Hooks {
  dryRun?: boolean;
  onWritten?(): void;
  onCommand?(result: CommandResult): void;
}

export interface Prepared {
  config: Config;
  pathOf(key: string): string;
  adapt(runtime: Runtime): Runtime;
}

/** Its commands run in the working directory, as the originals' do. */
export function configOf({ document }: Translation): Config {
  return { ...configFrom(document, resolve("(translated config)")), dropIn: true };
}

/** Throws `ConfigError` for a template that cannot be read or parsed, so that nothing starts with one. */
export async function prepare(translation: Translation, log: Log, hooks: Hooks): Promise<Prepared> {
  const { paths, follows, staticIPs } = translation;
  const config = configOf(translation);
  for (const { template, engine, delimiters } of Object.values(config.outputs)) {
    await loadTemplate({ location: template, engine, delimiters, partials: config.partials }).catch(
      (cause: unknown) => {
        throw new ConfigError(messageOf(cause), { cause });
      },
    );
  }

  const pathOf = (key: string): string => paths.get(key) ?? key;
  const [anOutput = ""] = paths.values();
  const state = hooks.dryRun ? stateFolders(config.store)[0] : await openStateFolder(config.store, anOutput);
  const folder = new FolderStore(config.store, state, paths);
  function onWritten(key: string): void {
    log.write("info", `wrote ${pathOf(key)}`);
    hooks.onWritten?.();
  }
  const commands: Runtime["commands"] = {
    onOutput: (line) => log.write("info", `command: ${line}`),
    onCommand(result) {
      if (result.ok) log.write("info", `ran ${result.command}`);
      else log.write("warn", `${result.command}: ${result.failure}`);
      hooks.onCommand?.(result);
    },
  };

  function adapt(runtime: Runtime): Runtime {
    // Clusters that are only listed never announce a change.
    const clusters = follows ? runtime.clusters : openClusters(config.clusters);
    return {
      ...runtime,
      clusters,
      commands,
      // With one cluster, the file that stays is the last known state.
      keepsState: false,
      store: hooks.dryRun ? printingStore(folder, pathOf) : writingStore(folder, onWritten),
      template: staticIPs ? withStaticIPs(runtime.template, staticIPs) : runtime.template,
      close() {
        if (!follows) clusters.close();
        runtime.close();
      },
    };
  }
  return { config, pathOf, adapt };
}

/** An ACL's static entries may be ranges or names, which a pool would refuse. `AllIPs` has one address a node. */
function withStaticIPs(load: Runtime["template"], staticIPs: string[]): Runtime["template"] {
  return async (files) => {
    const template = await load(files);
    return {
      ...template,
      renderFile({ pool, ...inputs }) {
        const allIPs = [...(pool?.nodes ?? []).map(({ ip }) => ip), ...staticIPs];
        return template.renderFile({ ...inputs, pool: pool && { ...pool, staticIPs, allIPs } });
      },
    };
  };
}
