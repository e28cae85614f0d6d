import type { Anchor, SigningKey } from "../domain/ports/signing.ts";
import type { CommitOptions, Transaction } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import { type KeyPorts, type Keyring, keyringOf, requireKey, withSignedHeads } from "./signed-heads.ts";

export interface Committer {
  /** Runs `work` atomically, and signs the heads that it moved. It may be run again after a rollback. */
  commit<T>(work: (tx: Transaction) => Promise<T>, options: CommitOptions): Promise<T>;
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
 * On a server, work that touches `only` one thing goes at once and alone, and the server groups the flushes.
 */
export function createCommitter(ports: KeyPorts & { clock: Clock; report(error: unknown): void }): Committer {
  const { store, clock, signer, report } = ports;
  let keys: { key: SigningKey; keyring: Keyring } | undefined;
  let queue: Job[] = [];
  let draining = false;

  async function openKeys(): Promise<NonNullable<typeof keys>> {
    const key = await requireKey(ports);
    keys = { key, keyring: keyringOf(ports, key) };
    return keys;
  }

  /** The commit stands whether or not its anchors could be noted. */
  function anchor(anchors: readonly Anchor[]): void {
    try {
      signer.addAnchors(anchors);
    } catch (error) {
      report(error);
    }
  }

  async function commitGroup(jobs: readonly Job[], options: CommitOptions): Promise<void> {
    let settlers: (() => void)[] = [];
    let anchors: Anchor[] = [];
    try {
      const signing = keys ?? (await openKeys());
      const runAll = async (tx: Transaction): Promise<void> => {
        settlers = [];
        anchors = [];
        for (const { work, resolve, reject } of jobs) {
          const run = (): ReturnType<typeof withSignedHeads> => withSignedHeads(tx, signing, work);
          try {
            const done = await (jobs.length === 1 ? run() : tx.isolate(run));
            for (const made of done.anchors) anchors.push(made);
            settlers.push(() => resolve(done.value));
          } catch (error) {
            if (jobs.length === 1) throw error;
            settlers.push(() => reject(error));
          }
        }
      };
      await store.transaction(runAll, options);
      // A power cut may undo a commit that was not flushed, and its anchor would then accuse an honest log.
      if (options.flush && anchors.length > 0) anchor(anchors);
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
      await commitGroup(jobs, { flush: jobs.some((job) => job.flush) });
    }
    draining = false;
  }

  return {
    commit: <T>(work: (tx: Transaction) => Promise<T>, options: CommitOptions) =>
      new Promise<T>((resolve, reject) => {
        const job: Job = { work, flush: options.flush, resolve, reject };
        if (store.concurrent && options.only !== undefined) return void commitGroup([job], options);
        queue.push(job);
        if (!draining) void drain();
      }),
  };
}
