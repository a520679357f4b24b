import type { OrderedWrite } from "./order-writes.ts";
import { setsOf, type Write } from "./writes.ts";

export const defaultQuota = 10_000;
const warningShare = 0.8;

const growth = (write: Write): number => setsOf(write, "CREATE").length - setsOf(write, "DELETE").length;

export function sizeAfter(size: number, writes: readonly Write[]): number {
  return writes.reduce((sum, write) => sum + growth(write), size);
}

export function nearsQuota(size: number, quota: number): boolean {
  return size >= quota * warningShare;
}

/** The writes that would be refused for lack of room, which is cheaper to know than to find out. */
export function beyondQuota(size: number, writes: readonly OrderedWrite[], quota: number): OrderedWrite[] {
  let room = quota - size;
  return writes.filter((write) => {
    if (growth(write) > Math.max(room, 0)) return true;
    room -= growth(write);
    return false;
  });
}
