// Gives a test today's build over a recording.

import { cpSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { awsEnv, createBucket, distDir } from "../support/bed.ts";
import { tempProject } from "../support/project.ts";
import { filesIn, type Recording, restore } from "./recording.ts";
import { startStage } from "./stage.ts";

export const fixture = (path: string) =>
  parse(readFileSync(new URL(`fixtures/${path}.yaml`, import.meta.url), "utf8"));

export function recorded(name: string): Recording & { project: string } {
  return { files: {}, objects: {}, zones: [], checks: [], ...fixture(`written/${name}`) };
}

export async function openProject(project: string, { inS3 = false } = {}) {
  const folder = tempProject();
  cpSync(new URL(`fixtures/${project}`, import.meta.url), folder, { recursive: true });
  const bucket = inS3 ? { endpoint: awsEnv().AWS_ENDPOINT_URL, name: await createBucket() } : undefined;
  const stage = await startStage(distDir(), folder, bucket);
  onTestFinished(stage.stop);
  return stage;
}

/** The store's document, or a change batch with no other name. */
const isHistory = (text: string): boolean =>
  text.includes('"about":"history of') ||
  (text.includes("<Name>history-") && !/<Name>(?!history-)/.test(text));

const withoutHistory = (zoneFile: string): string =>
  JSON.stringify(JSON.parse(zoneFile), (_, value) =>
    Array.isArray(value) ? value.filter((set) => !set?.Name?.startsWith("history-")) : value,
  );

export async function open(name: string, change: (recording: Recording) => unknown = () => {}) {
  const recording = recorded(name);
  change(recording);
  const stage = await openProject(recording.project, { inS3: Object.keys(recording.objects).length > 0 });
  await restore(stage, recording);

  const stamps = () =>
    new Map(
      filesIn(stage).flatMap(({ name, stats }) =>
        stats.isFile() ? [[name, `${stats.ino} ${stats.ctimeMs}`]] : [],
      ),
    );
  const before = stamps();
  const contents = () =>
    new Map(
      filesIn(stage).map(({ name, path, stats }) => [name, stats.isFile() ? readFileSync(path, "utf8") : ""]),
    );
  const texts = contents();
  function isLearning(name: string): boolean {
    const text = contents().get(name) ?? "";
    if (!text.includes("kubecast-history=")) return isHistory(text);
    return withoutHistory(text) === withoutHistory(texts.get(name) ?? "");
  }
  /**
   * Each file that was written or removed, even with the same bytes, and each request to AWS that is no read.
   * The guard's history, which the release did not keep and a first pass learns, is left out.
   */
  function writes(): string[] {
    const after = stamps();
    const names = new Set([...before.keys(), ...after.keys()]);
    const calls = stage.aws.calls.filter(
      ({ method, body }) => !["GET", "HEAD"].includes(method) && !isHistory(String(body)),
    );
    return [
      ...[...names].filter((name) => before.get(name) !== after.get(name) && !isLearning(name)),
      ...calls.map(({ method, url }) => `${method} ${url}`),
    ];
  }
  return Object.assign(stage, { writes });
}

/** `ACTION NAME TYPE` for each record change in a report. */
export const actions = ({ zones }): string[] =>
  zones.flatMap(({ changes }) => changes.map(({ action, name, type }) => `${action} ${name} ${type}`));
