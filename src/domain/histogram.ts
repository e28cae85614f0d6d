const BOUNDS_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, Number.POSITIVE_INFINITY];

/** How long something took, in Prometheus's cumulative buckets. */
export class Histogram {
  readonly buckets = BOUNDS_SECONDS.map((upTo) => ({ upTo, count: 0 }));
  count = 0;
  seconds = 0;

  observe(ms: number): void {
    const seconds = ms / 1000;
    this.count++;
    this.seconds += seconds;
    for (const bucket of this.buckets) if (seconds <= bucket.upTo) bucket.count++;
  }

  async time<T>(work: Promise<T>): Promise<T> {
    const began = performance.now();
    try {
      return await work;
    } finally {
      this.observe(performance.now() - began);
    }
  }
}
