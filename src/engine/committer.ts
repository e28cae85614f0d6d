import { ReeveError } from "../domain/errors.ts";
import type { Anchor, SigningKey } from "../domain/ports/signing.ts";
import type { Append, CommitOptions, Transaction } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import { requireKey } from "./installation-key.ts";
import { type KeyPorts, type Keyring, keyringOf, rememberingSignatures, withSignedHeads } from "./signed-heads.ts";

export interface Committer {
  /** Runs `work` atomically, and signs the heads that it moved. It may be run again after a rollback. */
  commit<T>(work: (tx: Transaction) => Promise<T>, options: CommitOptions): Promise<T>;
  /** Commits a step that changes nothing but its run's stream, and needs no signature. Says whether it was taken. */
  append(append: Append, flush: boolean): Promise<boolean>;
}

interface Job {
  work(tx: Transaction): Promise<unknown>;
  flush: boolean;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

interface Step extends Append, Omit<Job, "work" | "resolve"> {
  resolve(taken: boolean): void;
}

const anyFlush = (all: readonly { flush: boolean }[]): boolean => all.some(({ flush }) => flush);

/** Gives `commit` all that was added in one turn of the event loop, or while it was at work on the last lot. */
function lane<Item>(clock: Clock, commit: (items: Item[]) => Promise<void>): (item: Item) => void {
  const queue: Item[] = [];
  let draining = false;
  async function drain(): Promise<void> {
    draining = true;
    while (queue.length > 0) {
      await clock.nextTurn();
      await commit(queue.splice(0));
    }
    draining = false;
  }
  return (item) => {
    queue.push(item);
    if (!draining) void drain();
  };
}

/**
 * Whatever is ready in the same turn of the event loop shares one transaction, and so one flush. No timer
 * is involved: a lone writer waits for nobody. Work that throws is undone alone and fails no other.
 * On a server, plain steps have a lane of their own, and work that touches `only` one thing goes at once and alone.
 */
export function createCommitter(ports: KeyPorts & { clock: Clock; report(error: unknown): void }): Committer {
  const { store, clock, signer, report } = ports;
  let keys: { key: SigningKey; keyring: Keyring } | undefined;

  async function openKeys(): Promise<NonNullable<typeof keys>> {
    const key = rememberingSignatures(await requireKey(ports));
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

  /** Savepoints cost, and work seldom throws. So a group goes without them first, and again with them if it must. */
  async function commitGroup(jobs: readonly Job[], options: CommitOptions, isolated = false): Promise<void> {
    let settlers: (() => void)[] = [];
    let anchors: Anchor[] = [];
    let workThrew = false;
    try {
      const signing = keys ?? (await openKeys());
      const runAll = async (tx: Transaction): Promise<void> => {
        settlers = [];
        anchors = [];
        workThrew = false;
        for (const { work, resolve, reject } of jobs) {
          const run = (): ReturnType<typeof withSignedHeads> => withSignedHeads(tx, signing, work);
          try {
            const done = await (isolated ? tx.isolate(run) : run());
            for (const made of done.anchors) anchors.push(made);
            settlers.push(() => resolve(done.value));
          } catch (error) {
            workThrew = true;
            if (!isolated) throw error;
            settlers.push(() => reject(error));
          }
        }
      };
      await store.transaction(runAll, options);
      // A power cut may undo a commit that was not flushed, and its anchor would then accuse an honest log.
      if (options.flush && anchors.length > 0) anchor(anchors);
      for (const settle of settlers) settle();
    } catch (error) {
      // The store's own failure is nobody's fault, and may have come after the commit.
      const storeFailed = !workThrew && error instanceof ReeveError && error.code === "failed";
      if (jobs.length > 1 && !isolated && !storeFailed) return commitGroup(jobs, options, true);
      for (const { reject } of jobs) reject(error);
    }
  }

  function jobOf(steps: readonly Step[]): Job {
    return {
      work: (tx) => tx.append(steps),
      flush: anyFlush(steps),
      resolve(taken: boolean[]) {
        for (const [index, { resolve }] of steps.entries()) resolve(taken[index] === true);
      },
      reject(error) {
        // One damaged stream must not stop the others.
        const apart = steps.length > 1 && !(error instanceof ReeveError);
        for (const step of steps) apart ? addToGroup(jobOf([step])) : step.reject(error);
      },
    };
  }

  const addToGroup = lane<Job | Step>(clock, (items) => {
    const jobs = items.filter((item) => "work" in item);
    const steps = items.filter((item) => "records" in item);
    return commitGroup(steps.length > 0 ? [jobOf(steps), ...jobs] : jobs, { flush: anyFlush(items) });
  });
  const addStep = store.concurrent
    ? lane<Step>(clock, (steps) => commitGroup([jobOf(steps)], { flush: anyFlush(steps), appendOnly: true }))
    : addToGroup;

  return {
    commit: <T>(work: (tx: Transaction) => Promise<T>, options: CommitOptions) =>
      new Promise<T>((resolve, reject) => {
        const job: Job = { work, flush: options.flush, resolve, reject };
        if (store.concurrent && options.only !== undefined) void commitGroup([job], options);
        else addToGroup(job);
      }),
    append: ({ from, records }, flush) =>
      new Promise((resolve, reject) => addStep({ from, records, flush, resolve, reject })),
  };
}
