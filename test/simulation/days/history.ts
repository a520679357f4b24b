// One day: an estate is published, has some ordinary churn, and then lives through one story.
import { ailments } from "../probe-address.ts";
import type { Random } from "../random.ts";
import type { Judge, World } from "../world.ts";
import { accidents } from "./accidents.ts";
import { churn, everyday } from "./churn.ts";
import { Day } from "./day.ts";
import { buildEstate } from "./estate.ts";

export const stories = { ...churn, ...accidents };

export async function runDay(title: string, random: Random): Promise<World<Judge>> {
  ailments.clear();
  const day = new Day(random);
  buildEstate(day, stories[title].needs ?? {});
  await day.settle();
  for (const each of random.chance(0.5) ? [random.pick(Object.keys(everyday)), title] : [title]) {
    day.world.log(`── ${each}`);
    await stories[each].tell(day);
    await day.settle();
  }
  return day.world;
}
