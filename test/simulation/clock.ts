// The simulation has a process to itself, so it takes over the timers that lib/ uses.
interface Timer {
  at: number;
  fire(): void;
  unref(): Timer;
}

const timers = new Set<Timer>();

export const clock = {
  now: 0,

  /** Shortly before a full hour, on which the references of health checks depend. */
  reset(): void {
    clock.now = Date.parse("2030-01-01T00:58:00Z");
    timers.clear();
  },

  advance(ms: number): void {
    clock.now += ms;
    for (const timer of timers) if (timer.at <= clock.now && timers.delete(timer)) timer.fire();
  },

  untilNextTimer: (): number => Math.min(...[...timers].map(({ at }) => at)) - clock.now,
};

function after(fire: () => void, ms: number): Timer {
  const timer = { at: clock.now + Math.ceil(ms), fire, unref: () => timer };
  timers.add(timer);
  return timer;
}

export function takeOverTime(): void {
  Date.now = performance.now = () => clock.now;
  Object.assign(globalThis, { setTimeout: after, clearTimeout: (timer: Timer) => timers.delete(timer) });
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    after(() => controller.abort("timed out"), ms);
    return controller.signal;
  };
}

/** In the bundle, this is the `setTimeout` of `node:timers/promises`. */
function sleep(ms: number, _: unknown, { signal }: { signal?: AbortSignal } = {}): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(signal.reason);
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort, { once: true });
    after(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
  });
}

export { sleep as setTimeout };
