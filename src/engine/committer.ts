import type { Store, Transaction } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";

export interface Committer {
  /** Runs `work` atomically. With `flush`, it is on disk when this resolves. */
  commit<T>(work: (tx: Transaction) => Promise<T>, options: { flush: boolean }): Promise<T>;
}

interface Job {
  work(tx: Transaction): Promise<unknown>;
  flush: boolean;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/**
 * Whatever is ready in the same turn of the event loop shares one transaction, and so one flush. No timer
 * is involved: a lone writer waits for nobody. Work that throws is undone alone and fails no other.
 */
export function createCommitter({ store, clock }: { store: Store; clock: Clock }): Committer {
  let queue: Job[] = [];
  let draining = false;

  async function commitGroup(jobs: readonly Job[]): Promise<void> {
    const settlers: (() => void)[] = [];
    const runAll = async (tx: Transaction): Promise<void> => {
      for (const { work, resolve, reject } of jobs) {
        const done = jobs.length === 1 ? work(tx) : tx.isolate(() => work(tx));
        try {
          const value = await done;
          settlers.push(() => resolve(value));
        } catch (error) {
          if (jobs.length === 1) throw error;
          settlers.push(() => reject(error));
        }
      }
    };
    try {
      await store.transaction(runAll, { flush: jobs.some(({ flush }) => flush) });
      for (const settle of settlers) settle();
    } catch (error) {
      for (const { reject } of jobs) reject(error);
    }
  }

  async function drain(): Promise<void> {
    draining = true;
    while (queue.length > 0) {
      await clock.nextTurn();
      const jobs = queue;
      queue = [];
      await commitGroup(jobs);
    }
    draining = false;
  }

  return {
    commit: <T>(work: (tx: Transaction) => Promise<T>, { flush }: { flush: boolean }) =>
      new Promise<T>((resolve, reject) => {
        queue.push({ work, flush, resolve, reject });
        if (!draining) void drain();
      }),
  };
}
