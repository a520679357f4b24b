// How large and how deep an input may be. docs/reference/limits.md states each figure.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import pLimit from "p-limit";

export interface SizeLimit {
  mebibytes: number;
  remedy: string;
}

export const sizeLimits = {
  config: { mebibytes: 4, remedy: "check that this is the config, or split it in two" },
  template: { mebibytes: 1, remedy: "move parts of it into partials, or its data into vars" },
  helpers: { mebibytes: 1, remedy: "move parts of it into modules that it imports" },
  reference: { mebibytes: 1, remedy: "name a file that holds only the token, certificate or URL" },
  kubeconfig: { mebibytes: 16, remedy: "keep one context with `kubectl config view --minify --flatten`" },
  // A string ends just short of 512 MiB.
  snapshot: { mebibytes: 500, remedy: "save fewer kinds or namespaces, or compact its JSON with `jq -c`" },
  yamlSnapshot: { mebibytes: 64, remedy: "save it as JSON, with `kubecast snapshot --json`" },
  fileZone: { mebibytes: 64, remedy: "split the zone, or check that this is a zone's export" },
  state: { mebibytes: 64, remedy: "delete it if kubecast did not write it, or else split the config in two" },
  // Above the longest result of a template, at three bytes a character.
  output: { mebibytes: 256, remedy: "no output is that large, so move it away or correct the name" },
} satisfies Record<string, SizeLimit>;

/** Of lists and mappings, in YAML and JSON alike. */
export const maxDepth = 200;
export const tooDeep = `nested more than ${maxDepth} levels deep; flatten it`;

/** Why so many bytes are refused, if they are. */
export function sizeFault(bytes: number, { mebibytes, remedy }: SizeLimit): string | undefined {
  return bytes > mebibytes * 2 ** 20 ? `it is over the limit of ${mebibytes} MiB; ${remedy}` : undefined;
}

/** So that nothing is written which could not be read back. */
export function checkWritable(location: string, body: string | Buffer, limit: SizeLimit): void {
  const fault = sizeFault(Buffer.byteLength(body), limit);
  if (fault) throw new Error(`cannot write ${location}: ${fault}`);
}

export interface Incoming {
  body: AsyncIterable<Uint8Array>;
  /** As announced, so that a refusal need not wait. A pipe announces nothing. */
  bytes?: number;
}

export async function collect({ body, bytes = 0 }: Incoming, limit: SizeLimit): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let received = 0;
  for await (const chunk of body) {
    received += chunk.length;
    const fault = sizeFault(Math.max(bytes, received), limit);
    if (fault) throw new Error(fault);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Lambda allows 1,024 descriptors, and every output reads every partial at once. */
const whileFewAreOpen = pLimit(64);

export function readBytes(path: string, limit: SizeLimit, signal?: AbortSignal): Promise<Buffer> {
  return whileFewAreOpen(async () => {
    const { size } = await stat(path);
    return collect({ body: createReadStream(path, { signal }), bytes: size }, limit);
  });
}

export function isTooDeep(data: unknown, room = maxDepth): boolean {
  if (typeof data !== "object" || data === null) return false;
  return room === 0 || Object.values(data).some((value) => isTooDeep(value, room - 1));
}
