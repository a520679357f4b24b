import { existsSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { User } from "@kubernetes/client-node/dist/config_types.js";
import { readText } from "../../config/files.ts";
import { resolveReference } from "../../config/references.ts";
import type { ClusterConfig } from "../../config/schema/config.ts";
import { parseYamlDocuments } from "../../config/yaml/parse.ts";
import { messageOf } from "../../util/errors.ts";
import { sizeLimits } from "../../util/limits.ts";
import { isRecord, valueAt } from "../objects.ts";
import { runExecPlugin } from "./exec-plugin.ts";
import { bearer, type Connection, idleSocketMs, serverUrl } from "./http.ts";

interface File {
  location: string;
  document: Record<string, unknown>;
}

/** A context's cluster and user as written. No credential is fetched. */
export async function readContext(
  config: Pick<ClusterConfig, "kubeconfig" | "context">,
  signal: AbortSignal,
) {
  const locations = config.kubeconfig ? [config.kubeconfig] : defaultLocations();
  const files = await Promise.all(locations.map((location) => readFile(location, signal)));
  const source = locations.join(", ");
  const contextName =
    config.context ?? files.map(({ document }) => document["current-context"]).find(Boolean);
  if (!contextName) {
    throw new Error(
      `${source} has no current context; set \`context\`, or give the cluster a \`server\` or \`snapshot\``,
    );
  }
  const context = findEntry(files, "context", contextName).settings;
  const clusterEntry = findEntry(files, "cluster", context.cluster);
  const userEntry = context.user ? findEntry(files, "user", context.user) : undefined;
  return { source, contextName: String(contextName), clusterEntry, userEntry };
}

export async function connectWithKubeconfig(config: ClusterConfig, signal: AbortSignal): Promise<Connection> {
  const { source, clusterEntry, userEntry } = await readContext(config, signal);
  const server = serverUrl(String(clusterEntry.settings.server));

  const cluster = load(clusterEntry).clusters[0];
  if (!cluster) throw new Error(`${source}: the context's cluster is empty`);
  let user: User = (userEntry && load(userEntry).users[0]) ?? { name: "anonymous" };
  let expiresAt: number | undefined;
  const tokenFile = userEntry?.settings.tokenFile;
  if (userEntry && typeof tokenFile === "string") {
    user = { ...user, token: await resolveReference({ file: resolve(userEntry.folder, tokenFile) }, signal) };
  }
  if (userEntry && user.exec) {
    const credential = user.token
      ? undefined
      : await runExecPlugin(user.exec, userEntry.folder, cluster, signal);
    user = { ...user, exec: undefined, ...credential?.user };
    expiresAt = credential?.expiresAt;
  }

  const kubeconfig = new KubeConfig();
  // client-node makes a plain http agent only under skipTLSVerify. What may travel over it is checked when sending.
  kubeconfig.loadFromClusterAndUser(
    { ...cluster, skipTLSVerify: cluster.skipTLSVerify || server.protocol === "http:" },
    user,
  );
  const options: RequestOptions = { timeout: idleSocketMs };
  await kubeconfig.applyToHTTPSOptions(options);
  const { Authorization, ...headers } = options.headers as Record<string, string>;
  if (Authorization) headers.authorization = bearer(Authorization.replace(/^Bearer /, "").trim());
  else if (options.auth) headers.authorization = `Basic ${Buffer.from(options.auth).toString("base64")}`;
  return {
    server,
    agent: Object.assign(options.agent as Connection["agent"], { keepAlive: true }),
    headers,
    caSetting: `the kubeconfig's \`certificate-authority\` setting (${clusterEntry.location})`,
    expiresAt,
  };
}

/** kubectl's search, without its last resort of localhost:8080. */
function defaultLocations(): string[] {
  const wanted = process.env.KUBECONFIG
    ? process.env.KUBECONFIG.split(delimiter)
    : [join(homedir(), ".kube", "config")];
  const found = wanted.filter((location) => existsSync(location));
  if (found.length > 0) return found;
  throw new Error(
    `no kubeconfig at ${wanted.join(", ")}; give the cluster a \`server\`, \`kubeconfig\`, \`inCluster\` or \`snapshot\``,
  );
}

async function readFile(location: string, signal: AbortSignal): Promise<File> {
  const text = await readText(location, sizeLimits.kubeconfig, signal);
  const document = parseYamlDocuments(text, location)[0] ?? {};
  if (!isRecord(document)) throw new Error(`${location} is not a kubeconfig`);
  return { location, document };
}

/** As in kubectl, and unlike client-node's merge, the first file that has the name wins. */
function findEntry(files: File[], type: "context" | "cluster" | "user", name: unknown) {
  const entries = files.flatMap(({ location, document }) =>
    [document[`${type}s`] ?? []]
      .flat()
      .map((entry) => ({ location, name: valueAt(entry, "name"), settings: valueAt(entry, type) })),
  );
  const found = entries.find((entry) => entry.name === name);
  if (!found) {
    const names = entries.map((entry) => entry.name).join(", ") || "none";
    throw new Error(
      `no ${type} ${JSON.stringify(name)} in ${files.map((file) => file.location).join(", ")}; it has: ${names}`,
    );
  }
  const { location, settings } = found;
  return { type, name, location, folder: dirname(location), settings: isRecord(settings) ? settings : {} };
}

/** Only the entries in use are loaded, so a broken one elsewhere in the file does no harm. */
function load({ type, name, settings, location, folder }: ReturnType<typeof findEntry>): KubeConfig {
  const kubeconfig = new KubeConfig();
  try {
    kubeconfig.loadFromString(JSON.stringify({ [`${type}s`]: [{ name, [type]: settings }] }));
  } catch (error) {
    throw new Error(`${location}: ${type} ${JSON.stringify(name)}: ${messageOf(error)}`);
  }
  kubeconfig.makePathsAbsolute(folder);
  return kubeconfig;
}
