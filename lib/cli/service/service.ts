import { Option } from "commander";
import { type Address, parseAddress } from "../../util/listen-address.ts";
import type { Problem } from "../../util/problems.ts";
import type { Observable } from "./listen.ts";

/** A command that runs until it is told to stop. */
export interface Service extends Observable {
  listen?: Address;
  /** Called on SIGHUP. */
  reload(): void;
  /** Returns soon after `stop` aborts, once the write in hand is finished. */
  run(stop: AbortSignal): Promise<void>;
}

const stopSignals = ["SIGTERM", "SIGINT", "SIGQUIT"] as const;

export function listenOption(): Option {
  return new Option(
    "--listen <[host:]port>",
    "serve /healthz and /metrics here (default host: 127.0.0.1)",
  ).argParser((text): Address => {
    const { host = "127.0.0.1", port } = parseAddress(text);
    return { host, port };
  });
}

/** For a service's log, where an alert can match the code whatever the wording. */
export function withCode(problem: Problem): Problem {
  return { ...problem, message: `${problem.message.trimEnd()} [${problem.code}]` };
}

/** Runs a service under signals. The handlers stay, so that a second signal cannot cut the exit short. */
export async function runService(service: Service): Promise<void> {
  const stopping = new AbortController();
  for (const signal of stopSignals) process.on(signal, () => stopping.abort());
  process.on("SIGHUP", () => {
    if (!stopping.signal.aborted) service.reload();
  });
  const listener = service.listen && (await (await import("./listen.ts")).listen(service.listen, service));
  if (listener) process.stderr.write(`serving /healthz and /metrics at ${listener.url}\n`);
  try {
    await service.run(stopping.signal);
  } finally {
    listener?.close();
  }
}
