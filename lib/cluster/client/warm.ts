/** A value kept between passes. Callers share one load, and a failure is never kept. */
export class Warm<Value> {
  value: Value | undefined;
  #loading: { promise: Promise<Value>; signal: AbortSignal } | undefined;
  readonly #load: (signal: AbortSignal) => Promise<Value>;

  constructor(load: (signal: AbortSignal) => Promise<Value>) {
    this.#load = load;
  }

  async get(signal: AbortSignal): Promise<Value> {
    if (this.value) return this.value;
    // A load left over from a pass that has ended may never finish.
    const loading =
      this.#loading && !this.#loading.signal.aborted
        ? this.#loading
        : { promise: this.#load(signal), signal };
    this.#loading = loading;
    try {
      const value = await loading.promise;
      if (this.#loading === loading) this.value = value;
      return value;
    } finally {
      if (this.#loading === loading) this.#loading = undefined;
    }
  }

  /** Drops `stale`, unless another caller has already replaced it. */
  forget(stale: Value | undefined): void {
    if (this.value === stale) this.value = undefined;
  }
}
