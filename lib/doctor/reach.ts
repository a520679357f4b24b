import type { IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import { type Connection, isLoopback, send } from "../cluster/client/http.ts";
import { isUntrusted } from "../cluster/client/transport.ts";
import { codeOf, messageOf } from "../util/errors.ts";
import { judgeCertificate } from "./expiry.ts";
import { type Deadline, failed, ok, skipped, type Verdict, warning, within } from "./finding.ts";

export interface Reach {
  cluster: Verdict;
  tls: Verdict;
}

const limits = { connectMs: 5_000, requestMs: 20_000, responseBytes: 2 ** 20 };
const renew = "renew the API server's certificate";

/** Sends no token: any answer, a refusal too, shows that the server is there. */
export async function checkReach(connection: Connection, deadline: Deadline): Promise<Reach> {
  const { origin } = connection.server;
  const cluster = ok(`${origin} answers`);
  try {
    const request = { path: "/version", streamed: true };
    return await within(deadline, async (signal) => {
      const { body } = await send({ ...connection, headers: {} }, request, limits, signal);
      const tls = judgeSocket((body as IncomingMessage).socket, connection);
      body.destroy();
      return { cluster, tls };
    });
  } catch (error) {
    const tls = tlsFault(error, connection);
    if (tls) return { cluster, tls };
    const remedy =
      "correct the server's address, and check that it is up and that firewalls let this machine through";
    return {
      cluster: failed(`${origin} cannot be reached: ${messageOf(error)}`, remedy),
      tls: skipped("the server cannot be reached"),
    };
  }
}

function judgeSocket(socket: unknown, { server, caSetting }: Connection): Verdict {
  if (!(socket instanceof TLSSocket)) {
    return isLoopback(server)
      ? skipped("the server is plain http on this machine")
      : warning("the server is plain http, so its answers can be forged", "use an https:// server");
  }
  if (!socket.authorized) {
    const remedy = `turn off insecure-skip-tls-verify, and give the server's CA in ${caSetting}`;
    return warning("the server's certificate is not verified", remedy);
  }
  const { valid_from, valid_to } = socket.getPeerCertificate();
  const lifetime = { from: Date.parse(valid_from), until: Date.parse(valid_to) };
  return judgeCertificate("the certificate is trusted, and", lifetime, Date.now(), renew);
}

function tlsFault(error: unknown, { server, caSetting }: Connection): Verdict | undefined {
  const code = codeOf(error) ?? "";
  const detail = messageOf(error).trim();
  if (isUntrusted(error)) {
    return failed(
      `the server's certificate is not trusted: ${detail}`,
      `give the certificate of the CA that signed it in ${caSetting}`,
    );
  }
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    const names = (error as { cert?: { subjectaltname?: string } }).cert?.subjectaltname ?? "no name";
    return failed(
      `the server's certificate is not for ${server.hostname}; it lists ${names}`,
      `use one of those in \`server\`, or add ${server.hostname} to the certificate`,
    );
  }
  if (code === "CERT_HAS_EXPIRED" || code === "CERT_NOT_YET_VALID") {
    return failed(
      `the server's or its CA's ${detail}`,
      `check this machine's clock, then ${renew} or the one in ${caSetting}`,
    );
  }
  if (/^(EPROTO|ERR_SSL_)|CERT|INVALID_(CA|PURPOSE)/.test(code)) {
    return failed(
      `the TLS handshake failed: ${detail}`,
      "check that `server` names the API server's TLS port",
    );
  }
  return undefined;
}
