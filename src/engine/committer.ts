import type { Anchor, SigningKey } from "../domain/ports/signing.ts";
import type { Transaction } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import { type KeyPorts, type Keyring, keyringOf, requireKey, withSignedHeads } from "./signed-heads.ts";

export interface Committer {
  /** Runs `work` atomically, and signs the heads that it moved. With `flush`, it is on disk when this resolves. */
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

  async function commitGroup(jobs: readonly Job[]): Promise<void> {
    const settlers: (() => void)[] = [];
    const anchors: Anchor[] = [];
    const flush = jobs.some((job) => job.flush);
    try {
      const signing = keys ?? (await openKeys());
      const runAll = async (tx: Transaction): Promise<void> => {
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
      await store.transaction(runAll, { flush });
      // A power cut may undo a commit that was not flushed, and its anchor would then accuse an honest log.
      if (flush && anchors.length > 0) anchor(anchors);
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
