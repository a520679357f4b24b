import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { connect, isIP } from "node:net";
import type { TLSSocket } from "node:tls";
import { type Checked, hostOf, portOf } from "./checked.ts";

export interface Probe extends Checked {
  headers: Record<string, string>;
}

/** The address answers, but was not asked: the probe's headers are secrets, and it has not shown who it is. */
export class Unverified extends Error {}

const waiver = "or set verifyCertificate: false to send them anyway";

/** Resolves if the address is healthy. Every probe has a new connection, as a new client would. */
export function probeAddress(address: string, probe: Probe, signal: AbortSignal): Promise<void> {
  return (probe.check.protocol === "tcp" ? accepts : answers)(address, probe, signal);
}

async function accepts(address: string, { check }: Probe, signal: AbortSignal): Promise<void> {
  const socket = connect({ host: address, port: portOf(check) });
  await once(socket, "connect", { signal }).finally(() => socket.destroy());
}

async function answers(address: string, probe: Probe, signal: AbortSignal): Promise<void> {
  const { check } = probe;
  const guardsHeaders = Object.keys(probe.headers).length > 0 && check.verifyCertificate !== false;
  if (guardsHeaders && check.protocol === "http") {
    await accepts(address, probe, signal);
    throw new Unverified(`its headers are not sent in the clear; use https, ${waiver}`);
  }
  const host = hostOf(probe);
  const port = portOf(check);
  const isUsualPort = port === portOf({ ...check, port: undefined });
  const request = (check.protocol === "https" ? httpsRequest : httpRequest)({
    host: address,
    port,
    path: check.path ?? "/",
    headers: {
      "user-agent": "kubecast-health",
      ...probe.headers,
      host: isUsualPort ? host : `${host}:${port}`,
    },
    servername: isIP(host) ? "" : host,
    rejectUnauthorized: check.verifyCertificate ?? guardsHeaders,
    agent: false,
    signal,
  });
  const status = await new Promise<number>((resolve, reject) => {
    request.on("response", ({ statusCode = 0 }) => resolve(statusCode));
    request.on("upgrade", ({ statusCode = 0 }, socket) => {
      socket.destroy();
      resolve(statusCode);
    });
    request.on("error", (error) => {
      // Unless the config asks for it, an untrusted certificate is no sign of ill health.
      const untrusted = !check.verifyCertificate && (request.socket as TLSSocket | null)?.authorizationError;
      const remedy = `its headers need a trusted certificate (${untrusted}); give it one, ${waiver}`;
      reject(untrusted ? new Unverified(remedy) : error);
    });
    request.end();
  }).finally(() => request.destroy());
  const expected = check.expectedStatuses?.includes(status) ?? (status >= 200 && status < 400);
  if (!expected) throw new Error(`status ${status}`);
}
