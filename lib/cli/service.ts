import { InvalidArgumentError, Option } from "commander";
import type * as PromClient from "prom-client";

export type Prometheus = typeof PromClient;

export interface Address {
  /** Absent: every interface. */
  host?: string;
  port: number;
}

/** A command that runs until it is told to stop. */
export interface Service {
  listen?: Address;
  /** Called only with `listen`, before `run`. Creates the command's metrics, in the default registry. */
  metrics(prometheus: Prometheus): void;
  /** Why `/healthz` fails, or nothing while all is well. Anyone who reaches the port can read it. */
  trouble(): string | undefined;
  onListening?(url: string): void;
  /** Called on SIGHUP. */
  reload(): void;
  /** Returns soon after `stop` aborts, once the write in hand is finished. */
  run(stop: AbortSignal): Promise<void>;
}

const stopSignals = ["SIGTERM", "SIGINT", "SIGQUIT"] as const;

/** `PORT`, `:PORT`, `HOST:PORT` or `[IPV6]:PORT`. */
export function parseAddress(text: string): Address {
  const [, bracketed, bare, port] = /^(?:(?:\[([^\]]+)\]|([^:[\]\s]*)):)?(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new InvalidArgumentError("Expected [HOST:]PORT, such as 9090, 127.0.0.1:9090 or [::1]:9090.");
  }
  return { host: bracketed ?? (bare || undefined), port: Number(port) };
}

export function listenOption(): Option {
  return new Option(
    "--listen <[host:]port>",
    "serve /healthz and /metrics here (default host: 127.0.0.1)",
  ).argParser((text): Address => {
    const { host = "127.0.0.1", port } = parseAddress(text);
    return { host, port };
  });
}

/** Runs a service under signals. The handlers stay, so that a second signal cannot cut the exit short. */
export async function runService(service: Service): Promise<void> {
  const stopping = new AbortController();
  for (const signal of stopSignals) process.on(signal, () => stopping.abort());
  process.on("SIGHUP", () => {
    if (!stopping.signal.aborted) service.reload();
  });
  const listener = service.listen && (await (await import("./listen.ts")).listen(service.listen, service));
  if (listener) service.onListening?.(listener.url);
  try {
    await service.run(stopping.signal);
  } finally {
    listener?.close();
  }
}
