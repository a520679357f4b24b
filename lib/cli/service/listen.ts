import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import * as prometheus from "prom-client";
import { ConfigError, messageOf } from "../../util/errors.ts";
import type { Address } from "../../util/listen-address.ts";

export type Prometheus = typeof prometheus;

export interface Observable {
  /** Called before the service runs, if it listens. Creates its metrics, in the default registry. */
  metrics?(prometheus: Prometheus): void;
  /** Why `/healthz` fails, or nothing while all is well. Anyone who reaches the port can read it. */
  trouble?(): string | undefined;
}

interface Reply {
  status: number;
  body: string;
  type?: string;
}

interface Listener {
  url: string;
  close(): void;
}

/** Serves `/healthz` and `/metrics`. */
export async function listen(address: Address, service: Observable): Promise<Listener> {
  const { register } = prometheus;
  service.metrics?.(prometheus);
  prometheus.collectDefaultMetrics();

  async function reply(method = "", path = ""): Promise<Reply> {
    if (path !== "/healthz" && path !== "/metrics")
      return { status: 404, body: "try /healthz or /metrics\n" };
    if (method !== "GET" && method !== "HEAD") return { status: 405, body: "use GET\n" };
    if (path === "/metrics")
      return { status: 200, body: await register.metrics(), type: register.contentType };
    const trouble = service.trouble?.();
    return { status: trouble === undefined ? 200 : 503, body: `${trouble ?? "ok"}\n` };
  }

  const server = createServer(async (request, response) => {
    const { status, body, type } = await reply(request.method, request.url?.split("?")[0]).catch(
      (error: unknown): Reply => ({ status: 500, body: `${messageOf(error)}\n` }),
    );
    response.writeHead(status, { "content-type": type ?? "text/plain; charset=utf-8", allow: "GET, HEAD" });
    response.end(body);
  });
  await once(server.listen(address), "listening").catch((error: unknown) => {
    throw new ConfigError(`cannot serve /healthz and /metrics: ${messageOf(error)}; choose another address`);
  });
  const { address: host, family, port } = server.address() as AddressInfo;
  return {
    url: `http://${family === "IPv6" ? `[${host}]` : host}:${port}`,
    close: () => server.close().closeAllConnections(),
  };
}
