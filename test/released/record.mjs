// `node test/released/record.mjs CHECKOUT [NAME…]` has a built checkout of the release write fixtures/written/.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Document, visit } from "yaml";

const release = "902c64b";
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const [checkout, ...names] = process.argv.slice(2);
const git = (...args) => execFileSync("git", ["-C", checkout, ...args], { encoding: "utf8" });
if (!checkout || !git("rev-parse", "HEAD").startsWith(release) || git("status", "--porcelain")) {
  console.error(`Usage: record.mjs CHECKOUT [NAME…], with a clean checkout of ${release} after npm ci`);
  process.exit(2);
}

// Node 20 cannot load TypeScript.
const outfile = here("../../node_modules/.cache/released.mjs");
const parts = ["histories", "recording", "stage", "../support/servers"];
await build({
  stdin: { contents: parts.map((part) => `export * from "./${part}.ts";`).join(""), resolveDir: here(".") },
  define: { "import.meta.url": JSON.stringify(import.meta.url) },
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  outfile,
});
const { capture, dummyAwsEnv, histories, s3Of, startMoto, startStage } = await import(outfile);

/** One line for each record set and check. */
function format(recording) {
  const filled = Object.entries(recording).filter(([, part]) => !/^(\[\]|\{\})$/.test(JSON.stringify(part)));
  const document = new Document(Object.fromEntries(filled), { aliasDuplicateObjects: false });
  document.commentBefore = ` Written by release ${release}, through record.mjs. Never edit it.`;
  visit(document, {
    Map(_, map) {
      map.flow = map.has("Type") || map.has("CallerReference");
    },
  });
  return document.toString({ lineWidth: 0 });
}

async function record(name, { project, inS3, play, keepsJournal }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "kubecast-record-")));
  cpSync(here(`fixtures/${project}`), folder, { recursive: true });
  const bucket = inS3 ? { endpoint: moto.url, name: `acme-${name}` } : undefined;
  if (bucket) {
    const s3 = await s3Of(bucket);
    await s3.createBucket({ Bucket: bucket.name });
    await s3.putBucketVersioning({ Bucket: bucket.name, VersioningConfiguration: { Status: "Enabled" } });
  }
  const stage = await startStage(resolve(checkout, "dist"), folder, bucket);
  try {
    await play(stage);
    const recording = await capture(stage);
    // No pass reads the journal, and it is most of what is written.
    for (const part of keepsJournal ? [] : [recording.files, recording.objects])
      for (const key of Object.keys(part)) if (key.includes("_kubecast/journal/")) delete part[key];
    const text = format({ project, ...recording });
    if (text.includes(folder)) throw new Error(`${name} holds the path ${folder}:\n${text}`);
    writeFileSync(here(`fixtures/written/${name}.yaml`), text);
  } finally {
    await stage.stop();
    rmSync(folder, { recursive: true });
  }
}

process.umask(0o022);
const moto = await startMoto();
delete process.env.AWS_PROFILE;
Object.assign(process.env, dummyAwsEnv(moto.url));
try {
  for (const name of names.length > 0 ? names : Object.keys(histories)) await record(name, histories[name]);
} finally {
  await moto.stop();
}
