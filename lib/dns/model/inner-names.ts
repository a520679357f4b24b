import { sha256 } from "../../util/digest.ts";
import { balancerDomain } from "./names.ts";

const innerName = /^[^.]+\.([0-9a-f]{12})\.kubecast-lb\./;

/** The same for a host and for each inner name of its tree. */
export function treeKey(name: string): string {
  return innerName.exec(name)?.[1] ?? sha256(name).slice(0, 12);
}

export const isInSomeTree = (name: string): boolean => innerName.test(name);

/** `part` is one label. */
export function innerNameOf(zone: string, host: string, part: string): string {
  return `${part.toLowerCase()}.${treeKey(host)}.${balancerDomain(zone)}`;
}

export function isInnerName(zone: string, name: string): boolean {
  return name.endsWith(`.${balancerDomain(zone)}`);
}
