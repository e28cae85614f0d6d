const WIDTH = 8;

/** Like `Promise.all`, but nothing is still running when it rejects, so the caller can clean up. */
export async function allFinished(work: readonly Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
}

/** Maps a few items at a time, in order, and starts no more after a failure. */
export async function mapBounded<T, R>(items: readonly T[], each: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  let failed = false;
  async function work(): Promise<void> {
    for (const [at, item] of queue) {
      if (failed) return;
      try {
        results[at] = await each(item);
      } catch (error) {
        failed = true;
        throw error;
      }
    }
  }
  await allFinished(Array.from({ length: WIDTH }, work));
  return results;
}

const lastInLine = new Map<string, Promise<unknown>>();

/** Runs the jobs that share a key one after another, within this process. */
export async function inTurn<T>(key: string, job: () => Promise<T>): Promise<T> {
  const mine = (lastInLine.get(key) ?? Promise.resolve()).then(job, job);
  lastInLine.set(key, mine);
  try {
    return await mine;
  } finally {
    if (lastInLine.get(key) === mine) lastInLine.delete(key);
  }
}
