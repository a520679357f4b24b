// In the bundle, this is lib/dns/health/probe-address.ts, so no probe opens a socket.
export const ailments = new Map<string, "refuses" | "hangs">();

export class Unverified extends Error {}

export async function probeAddress(address: string): Promise<void> {
  if (ailments.get(address) === "hangs") await new Promise(() => {});
  if (ailments.has(address)) throw new Error("the connection was refused");
}
