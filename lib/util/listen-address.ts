import { InvalidArgumentError } from "commander";

export interface Address {
  /** Absent: every interface. */
  host?: string;
  port: number;
}

/** `PORT`, `:PORT`, `HOST:PORT` or `[IPV6]:PORT`. */
export function parseAddress(text: string): Address {
  const [, bracketed, bare, port] = /^(?:(?:\[([^\]]+)\]|([^:[\]\s]*)):)?(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new InvalidArgumentError("Expected [HOST:]PORT, such as 9090, 127.0.0.1:9090 or [::1]:9090.");
  }
  return { host: bracketed ?? (bare || undefined), port: Number(port) };
}
