// What a Route 53 health check of ours looks like, and how it is told from everyone else's.
import { compareText } from "../../util/collections.ts";
import { sha256 } from "../../util/digest.ts";
import { canonicalIp } from "../../util/ip.ts";
import type { RecordSet } from "../model/record-set.ts";
import { type Checked, checkedKey, hostOf, portOf } from "./checked.ts";

export interface CheckSettings {
  Type: "HTTP" | "HTTPS" | "TCP";
  IPAddress?: string;
  FullyQualifiedDomainName?: string;
  Port?: number;
  ResourcePath?: string;
  FailureThreshold?: number;
  EnableSNI?: boolean;
  Inverted?: boolean;
  Disabled?: boolean;
}

export interface ListedCheck {
  Id: string;
  CallerReference: string;
  HealthCheckVersion: number;
  HealthCheckConfig: CheckSettings & { ChildHealthChecks?: string[] };
}

/** The checks of the account that holds a zone. */
export interface CheckApi {
  /** Every check, or an error: never a part. */
  list(signal: AbortSignal): Promise<ListedCheck[]>;
  /** Gives the same check when repeated, and undefined if the reference is spent. */
  create(reference: string, settings: CheckSettings, signal: AbortSignal): Promise<ListedCheck | undefined>;
  /** Fails unless the check is still as listed. */
  update(check: ListedCheck, settings: CheckSettings, signal: AbortSignal): Promise<ListedCheck>;
  delete(id: string, signal: AbortSignal): Promise<void>;
}

export interface OwnCheck extends ListedCheck {
  /** Epoch milliseconds. Route 53 keeps no time of creation, so this comes from the reference. */
  madeBefore: number;
}

export function settingsOf(checked: Checked): CheckSettings {
  const { target, check } = checked;
  const Type = ({ http: "HTTP", https: "HTTPS", tcp: "TCP" } as const)[check.protocol];
  const isHttp = Type !== "TCP";
  return {
    Type,
    // Without an address, Route 53 has one field for the name that it resolves and the name that it sends.
    ...(canonicalIp(target)
      ? { IPAddress: target, ...(isHttp && { FullyQualifiedDomainName: hostOf(checked) }) }
      : { FullyQualifiedDomainName: target }),
    Port: portOf(check),
    ...(isHttp && { ResourcePath: check.path ?? "/" }),
    FailureThreshold: check.failureThreshold,
    ...(Type === "HTTPS" && { EnableSNI: true }),
    Inverted: false,
    Disabled: false,
  };
}

/** The address or host name that a check asks. */
export const checkTarget = ({ IPAddress, FullyQualifiedDomainName }: CheckSettings): string =>
  canonicalIp(IPAddress ?? "") ?? FullyQualifiedDomainName ?? "";

/** Equal for checks that ask the same of one target, whatever defaults a listing fills in. */
export function settingsKey(settings: CheckSettings): string {
  const { Type, Port, FailureThreshold, Inverted = false, Disabled = false } = settings;
  const request = Type === "TCP" ? [] : [settings.FullyQualifiedDomainName, settings.ResourcePath];
  const sni = Type === "HTTPS" && settings.EnableSNI === true;
  return JSON.stringify([
    Type,
    checkTarget(settings),
    Port,
    request,
    sni,
    FailureThreshold,
    Inverted,
    Disabled,
  ]);
}

export const scopeOf = (owner: string, zoneId: string): string => sha256(`${owner} ${zoneId}`).slice(0, 16);

/** A shared check is named after the first that needs it, and found again by its settings. */
export const subjectOf = (checked: Checked): string => sha256(checkedKey(checked)).slice(0, 16);

const hourMs = 3_600_000;
const reference = /^kubecast1-(?<scope>\w{16})-\w{16}-[A-Z]+-(?<hour>\d+)-\d+$/;

/**
 * Passes in one hour agree on it, so Route 53 gives them one check. A deleted check's reference is spent
 * for days, so an attempt's number is appended, which steps past those of this hour.
 */
export function referenceOf(scope: string, checked: Checked, now: Date): string {
  const hour = Math.floor(now.getTime() / hourMs);
  return ["kubecast1", scope, subjectOf(checked), settingsOf(checked).Type, hour].join("-");
}

/** In the same order for every pass. */
export function ownChecks(scope: string, listed: readonly ListedCheck[]): OwnCheck[] {
  return listed
    .flatMap((check) => {
      const { scope: its, hour } = reference.exec(check.CallerReference)?.groups ?? {};
      return its === scope ? [{ ...check, madeBefore: (Number(hour) + 1) * hourMs }] : [];
    })
    .sort((a, b) => compareText(a.CallerReference, b.CallerReference));
}

export function checkIdsIn(sets: readonly RecordSet[]): Set<string> {
  return new Set(sets.flatMap((set) => set.HealthCheckId ?? []));
}
