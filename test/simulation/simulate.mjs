// Bundles the simulation with the real lib/, and runs it in a process of its own.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

// Every AWS client is replaced or left out of the bundle, and could reach nothing if it were not.
const env = {
  AWS_ACCESS_KEY_ID: "testing",
  AWS_SECRET_ACCESS_KEY: "testing",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: "http://127.0.0.1:1",
};

const withoutSockets = {
  name: "probes",
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/probe-address\.ts$/ }, () => ({ path: here("probe-address.ts") })),
};

/** Replaces `from` with `to` in one file of lib/, as it is bundled. */
const mutating = ({ file, from, to }) => ({
  name: "mutation",
  setup(bundler) {
    const path = here(`../../lib/${file}`);
    const parts = readFileSync(path, "utf8").split(from);
    if (parts.length !== 2) throw new Error(`lib/${file} must have this once, to be mutated: ${from}`);
    bundler.onLoad({ filter: /\.ts$/ }, (loading) =>
      loading.path === path ? { contents: parts.join(to), loader: "ts" } : undefined,
    );
  },
});

export async function simulate({ count, seed, kind = "", mostFailures = 20, mutation, stdio = "pipe" }) {
  const scratch = mkdtempSync(join(tmpdir(), "kubecast-simulation-"));
  const outfile = join(scratch, "simulation.cjs");
  try {
    await build({
      entryPoints: [here("main.ts")],
      outfile,
      bundle: true,
      // In CommonJS, a package that is left out is missed only if it is used.
      format: "cjs",
      platform: "node",
      alias: { "@aws-sdk/client-route-53": here("route53-sdk.ts"), "node:timers/promises": here("clock.ts") },
      external: ["@aws-sdk/*", "@kubernetes/*"],
      logLevel: "silent",
      plugins: [withoutSockets, ...(mutation ? [mutating(mutation)] : [])],
    });
    // A pass makes much short-lived garbage.
    const args = [
      "--max-semi-space-size=64",
      outfile,
      here("templates"),
      kind,
      count,
      seed,
      mostFailures,
    ].map(String);
    return spawnSync(process.execPath, args, { env, stdio, encoding: "utf8" });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
