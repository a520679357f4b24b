import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { codeOf, messageOf } from "../../util/errors.ts";
import { type Probe, probeAddress, Unverified } from "./probe-address.ts";
import { refusalOf } from "./probe-guard.ts";

/** `unmade` says nothing about the target; `refused` is the guard's doing. What is `lasting` needs a person. */
export type ProbeResult =
  { kind: "passed" } | { kind: "failed" | "unmade" | "refused"; reason: string; lasting?: true };

export interface Network {
  resolve(host: string): Promise<string[]>;
  probe: typeof probeAddress;
}

export const realNetwork: Network = {
  resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
  probe: probeAddress,
};

export const outOfTime: ProbeResult = { kind: "unmade", reason: "time ran out" };

const defaultTimeoutMs = 4000;
const ourOwnShortages = ["EMFILE", "ENFILE", "ENOBUFS", "ENOMEM", "EAGAIN", "EADDRINUSE"];
/** A host name has failed only if every address has. */
const precedence = ["passed", "unmade", "refused", "failed"];

/** Never rejects. `stop` ends our time, which is not the target's fault. */
export async function probeTarget(
  probe: Probe,
  stop: AbortSignal,
  network = realNetwork,
): Promise<ProbeResult> {
  if (stop.aborted) return outOfTime;
  const { target, check } = probe;
  const timeoutMs = check.timeout ?? defaultTimeoutMs;
  let addresses = [target];
  try {
    if (!isIP(target)) addresses = await within(timeoutMs, stop, () => network.resolve(target));
  } catch (error) {
    if (codeOf(error) === "ENOTFOUND") return { kind: "failed", reason: "the name does not resolve" };
    return stop.aborted ? outOfTime : { kind: "unmade", reason: `the resolver failed: ${reasonOf(error)}` };
  }

  const passed = new AbortController();
  const over = AbortSignal.any([stop, passed.signal]);
  const outcomes = await Promise.all(
    addresses.map(async (address): Promise<ProbeResult> => {
      const refusal = refusalOf(address, check.allowLoopback);
      if (refusal) return { kind: "refused", reason: refusal };
      try {
        await within(timeoutMs, over, (signal) => network.probe(address, probe, signal));
        passed.abort();
        return { kind: "passed" };
      } catch (error) {
        if (over.aborted) return outOfTime;
        if (error instanceof Unverified) return { kind: "unmade", reason: error.message, lasting: true };
        return { kind: isOurFault(error, address) ? "unmade" : "failed", reason: reasonOf(error) };
      }
    }),
  );
  outcomes.sort((a, b) => precedence.indexOf(a.kind) - precedence.indexOf(b.kind));
  return outcomes[0] ?? { kind: "unmade", reason: "the resolver gave no address" };
}

function isOurFault(error: unknown, address: string): boolean {
  const code = codeOf(error) ?? "";
  // Out of ports; but with IPv6 it is how a machine without that family says "no route".
  return ourOwnShortages.includes(code) || (code === "EADDRNOTAVAIL" && isIP(address) === 4);
}

/** A code where there is one: messages can quote what the target sent. */
const reasonOf = (error: unknown): string => codeOf(error) ?? messageOf(error);

/** Gives up on `work` even if that cannot be cancelled, as a lookup cannot. */
export async function within<T>(
  ms: number,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  stop.throwIfAborted();
  const ended = new AbortController();
  const signal = AbortSignal.any([stop, ended.signal]);
  const timer = setTimeout(() => ended.abort(), ms);
  return new Promise<T>((resolve, reject) => {
    signal.addEventListener("abort", () => reject(new Error(`no answer in ${ms} ms`)), { once: true });
    work(signal).then(resolve, reject);
  }).finally(() => {
    clearTimeout(timer);
    ended.abort();
  });
}
