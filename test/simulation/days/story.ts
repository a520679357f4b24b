import type { Day } from "./day.ts";
import type { Needs } from "./estate.ts";

export interface Story {
  needs?: Needs;
  tell(day: Day): Promise<void>;
}

export const altered = <Thing>(all: readonly Thing[], some: readonly Thing[], how: Partial<Thing>): Thing[] =>
  all.map((each) => (some.includes(each) ? { ...each, ...how } : each));

export const without = <Thing>(all: readonly Thing[], some: readonly Thing[]): Thing[] =>
  all.filter((each) => !some.includes(each));
