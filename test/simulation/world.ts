// Everything that the processes of one history share.
import { Route53Model } from "../support/route53/model.ts";
import { clock } from "./clock.ts";
import { zoneName } from "./cluster.ts";
import type { Oracle } from "./oracle.ts";
import type { Random } from "./random.ts";
import { Scheduler } from "./scheduler.ts";

type Line = string | (() => string);

/** What is told of every write. */
export type Judge = Pick<Oracle, "zoneChanged" | "outputWritten"> &
  Partial<Pick<Oracle, "checkBalancedHost">>;

const mostSteps = 20_000;

export class World<Judging extends Judge = Oracle> {
  readonly route53 = new Route53Model();
  readonly zoneId = this.route53.addZone(zoneName);
  readonly oracle: Judging;
  readonly scheduler: Scheduler;
  pageSize = 300;
  /** To the zone, its health checks and the stores. */
  writes = 0;
  /** The first promise that was broken. */
  failure: { promise: string; how: string } | undefined;
  readonly #events: [time: number, line: Line][] = [];

  constructor(random: Random, judgeOf: (world: World<Judging>) => Judging) {
    this.oracle = judgeOf(this);
    this.scheduler = new Scheduler(random, this.log);
  }

  readonly log = (line: Line): void => {
    if (!this.failure) this.#events.push([clock.now, line]);
  };

  /** It does not throw, since the pass would take that for a request that failed. */
  readonly fail = (promise: string, how: string): void => {
    this.failure ??= { promise, how };
  };

  /** Passes use no real I/O, so by the next turn of the event loop each is waiting for the scheduler. */
  untilAllWait(): Promise<void> {
    if (this.scheduler.tick > mostSteps)
      this.fail("every pass ends", `one is still running after ${mostSteps} steps`);
    return new Promise(setImmediate);
  }

  story(): string {
    const timeOf = (time: number) => new Date(time).toISOString().slice(11, 21);
    return this.#events
      .map(([time, line]) => `${timeOf(time)} ${typeof line === "string" ? line : line()}`)
      .join("\n");
  }
}
