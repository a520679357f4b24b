import type { Config } from "../config/schema/config.ts";
import { openRuntime, type Runtime } from "../pass/runtime.ts";

/** For a job that runs once: its connections are closed when it ends. */
export async function withRuntime<Result>(
  config: Config,
  job: (runtime: Runtime) => Promise<Result>,
): Promise<Result> {
  const runtime = openRuntime(config);
  try {
    return await job(runtime);
  } finally {
    runtime.close();
  }
}
