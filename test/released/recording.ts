// All that kubecast has written, as plain data. In one file it keeps the modes and empty folders that git drops.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { HealthCheck, ResourceRecordSet } from "@aws-sdk/client-route-53";
import type { Bucket, Stage } from "./stage.ts";

export interface Recording {
  /** When the release last wrote. */
  minute: number;
  /** Under `out/`. A folder has no body. */
  files: Record<string, { mode: string; body?: string }>;
  objects: Record<string, { ContentType: string; Metadata: Record<string, string>; Body: string }>;
  /** In the order of their ids, as are the checks. */
  zones: { name: string; private: boolean; callerReference: string; sets: ResourceRecordSet[] }[];
  checks: HealthCheck[];
}

/** Loaded on demand, since that takes as long as a pass. */
export async function s3Of({ endpoint }: Bucket) {
  const { S3 } = await import("@aws-sdk/client-s3");
  return new S3({ endpoint, forcePathStyle: true });
}

export function filesIn({ folder }: Stage) {
  const out = join(folder, "out");
  const names = existsSync(out) ? readdirSync(out, { recursive: true, encoding: "utf8" }) : [];
  return names.sort().map((name) => ({ name, path: join(out, name), stats: statSync(join(out, name)) }));
}

export function zonesIn({ route53 }: Stage): Recording["zones"] {
  return route53.model.listHostedZones().HostedZones.map(({ Id, Name, CallerReference, Config }) => ({
    name: Name,
    private: Config.PrivateZone,
    callerReference: CallerReference,
    sets: route53
      .sets(Id)
      .filter((set) => !set.Name.startsWith("history-"))
      .filter((set) => set.Name !== Name || !["NS", "SOA"].includes(set.Type)),
  }));
}

export async function capture(stage: Stage): Promise<Recording> {
  const files: Recording["files"] = {};
  for (const { name, path, stats } of filesIn(stage)) {
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isFile()) files[name] = { mode, body: readFileSync(path, "utf8") };
    else if (readdirSync(path).length === 0) files[name] = { mode };
  }
  const objects: Recording["objects"] = {};
  if (stage.bucket) {
    const [s3, Bucket] = [await s3Of(stage.bucket), stage.bucket.name];
    for (const { Key } of (await s3.listObjectsV2({ Bucket })).Contents) {
      const { ContentType, Metadata, Body } = await s3.getObject({ Bucket, Key });
      objects[Key] = { ContentType, Metadata, Body: await Body.transformToString() };
    }
  }
  const checks = stage.route53.healthChecks.all();
  return { minute: stage.minute, files, objects, zones: zonesIn(stage), checks };
}

export async function restore(stage: Stage, { minute, files, objects, zones, checks }: Recording) {
  stage.minute = minute;
  for (const [name, { mode, body }] of Object.entries(files)) {
    const path = join(stage.folder, "out", name);
    mkdirSync(body === undefined ? path : dirname(path), { recursive: true });
    if (body !== undefined) writeFileSync(path, body);
    chmodSync(path, mode);
  }
  const s3 = stage.bucket && (await s3Of(stage.bucket));
  for (const [Key, object] of Object.entries(objects))
    await s3.putObject({ Bucket: stage.bucket.name, Key, ...object });
  for (const check of checks) stage.route53.healthChecks.create(check);
  for (const { name, sets, ...options } of zones) seed(stage, stage.route53.addZone(name, options), sets);
}

/** An alias can be written only after its target. */
function seed(stage: Stage, zoneId: string, sets: ResourceRecordSet[]): void {
  if (sets.length === 0) return;
  const waiting = sets.filter(({ AliasTarget }) => sets.some(({ Name }) => Name === AliasTarget?.DNSName));
  stage.route53.seed(zoneId, ...sets.filter((set) => !waiting.includes(set)));
  seed(stage, zoneId, waiting);
}
