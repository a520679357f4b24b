import { resolve } from "node:path";
import ipaddr from "ipaddr.js";
import { readContext } from "../../cluster/client/kubeconfig.ts";
import { valueAt } from "../../cluster/objects.ts";
import { readText } from "../../config/files.ts";
import { ConfigError, messageOf } from "../../util/errors.ts";
import { sizeLimits } from "../../util/limits.ts";

type Settings = Record<string, unknown>;

/** What a config needs of a kubectl context. It holds no credential. */
export interface Target {
  context: string;
  server: string;
  ca?: string;
  eks?: { name: string; region: string };
  warnings: string[];
}

/** As `aws eks update-kubeconfig`, eksctl and aws-iam-authenticator write it. */
export function eksOf(clusterName: string, server: URL, user: Settings): Target["eks"] {
  const inArn = /^arn:aws[\w-]*:eks:(?<region>[\w-]+):\d+:cluster\/(?<name>.+)$/.exec(clusterName);
  const inEksctl = /^(?<name>[\w-]+)\.(?<region>[\w-]+)\.eksctl\.io$/.exec(clusterName);
  const inHost = /\.([\w-]+)\.(?:eks\.amazonaws\.com(?:\.cn)?|api\.aws)$/.exec(server.hostname);
  const words = [valueAt(user.exec, "args")].flat().join(" ");
  const inWords = /(?:^| )(?:--cluster-name|--cluster-id|-i)[ =](\S+)/.exec(words);
  const named = (inArn ?? inEksctl)?.groups;
  const name = named?.name ?? inWords?.[1];
  const region = named?.region ?? inHost?.[1];
  return name && region ? { name, region } : undefined;
}

function reachOf({ hostname }: URL): "local" | "private" | "public" {
  if (/(^|\.)(localhost|docker\.internal)\.?$/.test(hostname)) return "local";
  const address = hostname.replace(/^\[|\]$/g, "");
  const range = ipaddr.isValid(address) ? ipaddr.process(address).range() : "unicast";
  if (["loopback", "unspecified"].includes(range)) return "local";
  return ["private", "uniqueLocal", "carrierGradeNat"].includes(range) ? "private" : "public";
}

/** Where kubectl reaches the server in a way that a function will not. */
export function warningsFor(server: URL, cluster: Settings, hasCa: boolean): string[] {
  const reach = reachOf(server);
  const secure = server.protocol === "https:";
  const trust = cluster["insecure-skip-tls-verify"]
    ? "the context skips TLS verification, which kubecast never does for a server"
    : "the context has no CA, so only public authorities are trusted";
  return [
    reach === "local" &&
      `Lambda cannot reach ${server.origin}, which is on this machine; before you deploy, set server in kubecast.yaml to an address that it can reach`,
    reach === "private" &&
      `${server.origin} is a private address, which Lambda reaches only with provider.vpc in serverless.yml`,
    !secure && `${server.origin} has no TLS to protect the token; set server to an https URL`,
    secure && !hasCa && `${trust}; if the cluster has its own authority, set ca in kubecast.yaml`,
    ...["proxy-url", "tls-server-name"].map(
      (key) => cluster[key] && `the context's ${key} is not carried over; check that server works without it`,
    ),
  ].filter((warning): warning is string => typeof warning === "string" && warning !== "");
}

async function caOf(cluster: Settings, folder: string): Promise<string | undefined> {
  const { "certificate-authority-data": data, "certificate-authority": file } = cluster;
  if (!data && !file) return undefined;
  const text = data
    ? Buffer.from(String(data), "base64").toString()
    : await readText(resolve(folder, String(file)), sizeLimits.reference);
  // The copy is packaged, so a key kept in the same file must stay behind.
  const certificates = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!certificates) throw new Error("its certificate authority holds no PEM certificate");
  return `${certificates.join("\n").replaceAll("\r", "")}\n`;
}

async function readTarget(context: string | undefined): Promise<Target> {
  const found = await readContext({ context }, new AbortController().signal);
  const { name, settings, folder } = found.clusterEntry;
  const written = String(settings.server ?? "");
  const withScheme = written.includes("://") ? written : `https://${written}`;
  if (!URL.canParse(withScheme)) throw new Error(`the cluster ${name} has no valid server`);
  const url = new URL(withScheme);
  const common = { context: found.contextName, server: url.origin + url.pathname.replace(/\/$/, "") };
  const eks = eksOf(String(name), url, found.userEntry?.settings ?? {});
  if (eks) return { ...common, eks, warnings: [] };
  const ca = await caOf(settings, folder);
  return { ...common, ca, warnings: warningsFor(url, settings, ca !== undefined) };
}

export function targetOf(context: string | undefined): Promise<Target> {
  return readTarget(context).catch((error: unknown) => {
    // The reader's own remedies are keys of a config, and there is none yet.
    const problem = messageOf(error).replace(/; (set|give the cluster a) `.*/, "");
    throw new ConfigError(
      `cannot take the cluster from kubectl: ${problem}\nSet KUBECONFIG, or name a context with --context.`,
    );
  });
}
