import { canonicalIp, reachOf } from "../../util/ip.ts";
import { normalizeName, parseName } from "./names.ts";
import { quoteTxt, unquoteTxt } from "./txt.ts";

const maxValueLength = 4000;

export function addressType(ip: string): "A" | "AAAA" {
  return ip.includes(":") ? "AAAA" : "A";
}

/** A host name is taken to be public, unless its form says otherwise. */
export function reachOfTarget(target: string): ReturnType<typeof reachOf> {
  const known = reaches.get(target);
  if (known) return known;
  const ip = canonicalIp(target.trim());
  if (!ip && /(^|\.)localhost\.?$/i.test(target)) return "nowhere";
  if (!ip) return /^internal-.*\.elb\.amazonaws\.com(\.cn)?\.?$/i.test(target) ? "private" : "public";
  if (reaches.size >= 10_000) reaches.clear();
  reaches.set(target, reachOf(ip));
  return reachOfTarget(target);
}

/** Thousands of names share a few addresses, and parsing one is slow. */
const reaches = new Map<string, ReturnType<typeof reachOf>>();

function address(type: "A" | "AAAA", text: string): string {
  const ip = canonicalIp(text.trim());
  if (ip === undefined || addressType(ip) !== type) {
    throw new Error(`expected an ${type === "A" ? "IPv4" : "IPv6"} address`);
  }
  return ip;
}

function hostname(text: string): string {
  const name = parseName(text);
  if (canonicalIp(name) !== undefined || name.startsWith("*")) throw new Error("expected a host name");
  return name;
}

function numbersThenHost(text: string, count: number, form: string): string {
  const fields = text.trim().split(/\s+/);
  const host = fields.pop() ?? "";
  const numeric = fields.every((field) => /^\d+$/.test(field) && Number(field) <= 65_535);
  if (fields.length !== count || !numeric) throw new Error(`expected "${form}"`);
  // A lone dot says that the domain offers no such service.
  return [...fields.map(Number), host === "." ? host : hostname(host)].join(" ");
}

function certificateAuthority(text: string): string {
  const [, flags, tag, value] = /^(\d+)\s+([a-z0-9]+)\s+"?([ !#-[\]-~]*)"?$/i.exec(text.trim()) ?? [];
  if (tag === undefined || Number(flags) > 255) throw new Error('expected FLAGS TAG "VALUE"');
  return `${Number(flags)} ${tag.toLowerCase()} "${value}"`;
}

const writers: Record<string, (text: string) => string> = {
  A: (text) => address("A", text),
  AAAA: (text) => address("AAAA", text),
  CAA: certificateAuthority,
  CNAME: hostname,
  MX: (text) => numbersThenHost(text, 1, "PRIORITY HOST"),
  NS: hostname,
  PTR: hostname,
  SRV: (text) => numbersThenHost(text, 3, "PRIORITY WEIGHT PORT HOST"),
  TXT: quoteTxt,
};

/** A user's value as Route 53 takes it; throws if it is not valid for the type. */
export function parseValue(type: string, text: string): string {
  const write = Object.hasOwn(writers, type) ? writers[type] : undefined;
  if (!write) throw new Error(`type ${type} is not supported; use one of ${Object.keys(writers).join(", ")}`);
  const fault = (problem: string): Error =>
    new Error(`${JSON.stringify(text.slice(0, 80))} is not a valid ${type} value: ${problem}`);
  let value: string;
  try {
    value = write(text.slice(0, maxValueLength + 1));
  } catch (error) {
    throw fault((error as Error).message);
  }
  if (Math.max(text.length, value.length) > maxValueLength) {
    throw fault(`Route 53 takes at most ${maxValueLength} characters, quotes and escapes included`);
  }
  return value;
}

/** Equal for two spellings of one value. Route 53 keeps the first spelling, so text cannot be compared. */
export function comparableValue(type: string, value: string): string {
  switch (type) {
    case "AAAA":
      return canonicalIp(value) ?? value;
    case "TXT":
      return unquoteTxt(value);
    case "CNAME":
    case "MX":
    case "NS":
    case "PTR":
    case "SRV":
      return normalizeName(value).split(/\s+/).join(" ");
    default:
      return value;
  }
}
