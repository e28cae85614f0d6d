import { EventEmitter } from "node:events";
import { setTimeout } from "node:timers/promises";
import type { WorkerEvents, WorkerPool } from "graphile-worker";
import type { Pool } from "pg";
import { ReeveError } from "../../domain/errors.ts";
import type { RunNeeds, RunQueue, RunTaker } from "../../domain/ports/store.ts";
import type { TimerName, TimerQueue, TimerTaker } from "../../domain/ports/timers-store.ts";
import type { Database } from "../store/dialect.ts";
import { offerAbandoned, offerForgotten, offerRun, QUEUE_SCHEMA, type RunJob, unlockStuckJobs } from "./jobs.ts";
import { offerAbandonedTimers, offerForgottenTimers, offerTimer, refusedFlags } from "./timer-jobs.ts";

/** Jobs come by LISTEN. This is for one whose notice was missed. */
const POLL_MS = 1000;
const TEND_MS = 1000;
const TENDS_BETWEEN = { unlocks: 2, fullChecks: 60 };
/** More than a round, and less than a lease has left at any heartbeat. */
const MOST_UNSEEN_MS = 2500;
const BUSY_PAUSE_MS = 100;
/** For a timer that is not yet due by this machine's clock. */
const TIMER_AGAIN_MS = 250;
const MAX_KNOWN_NEEDS = 1000;

export interface QueuePorts {
  db: Database;
  openPool(): Pool;
  /** Called in each round in which the database answers. Gives the time up to which leases have run out. */
  noteUp(): Promise<number>;
  /** Housekeeping that some worker should do now and then. */
  tidy(): Promise<unknown>;
}

/** Its log would repeat what Reeve reports itself, on standard output. */
async function loadGraphile() {
  const { Logger, runMigrations, runTaskList } = await import("graphile-worker");
  return { runMigrations, runTaskList, shared: { schema: QUEUE_SCHEMA, logger: new Logger(() => () => {}) } };
}

export async function installQueue(pgPool: Pool): Promise<void> {
  const { runMigrations, shared } = await loadGraphile();
  await runMigrations({ ...shared, pgPool });
}

/** Jobs are taken one at a time and only handed over, which keeps their order and the taker's limits exact. */
function serve(
  { db, openPool, noteUp, tidy }: QueuePorts,
  taker: RunTaker,
  timers: TimerTaker,
): ReturnType<RunQueue["serve"]> {
  const pgPool = openPool();
  const stopping = new AbortController();
  const knownNeeds = new Map<string, RunNeeds>();
  const shutdowns = new Set<Promise<unknown>>();
  let workers: WorkerPool | undefined;
  let idle = false;
  /** This round's `lapsedBy`, by this machine's clock. It holds for jobs that came some other way, as with a signal. */
  let lapsedHereBy = Number.MAX_SAFE_INTEGER;

  async function forbiddenFlags(): Promise<string[]> {
    const refused = (): string[] => [...knownNeeds].flatMap(([flag, needs]) => (taker.accepts(needs) ? [] : flag));
    // A full worker would otherwise read past the whole backlog for each job that is added.
    if (idle && refused().length > 0) await setTimeout(BUSY_PAUSE_MS);
    idle = true;
    return [...refused(), ...refusedFlags(timers)];
  }

  async function deliver(payload: unknown): Promise<void> {
    const job = payload as RunJob;
    const needs: RunNeeds = JSON.parse(job.needs);
    idle = false;
    if (knownNeeds.size >= MAX_KNOWN_NEEDS) knownNeeds.clear();
    knownNeeds.set(job.flag, needs);
    if (!(await taker.take(job.id, needs, lapsedHereBy))) await offerRun(db, job.id);
  }

  async function deliverTimer(payload: unknown): Promise<void> {
    const timer = payload as TimerName;
    idle = false;
    const [taken] = await Promise.allSettled([timers.take(timer)]);
    if (taken.status === "rejected" && !(taken.reason instanceof ReeveError)) taker.report(taken.reason);
    if (taken.status === "rejected" || !taken.value) await offerTimer(db, timer, TIMER_AGAIN_MS);
  }

  async function startWorkers(): Promise<void> {
    const { runTaskList, shared } = await loadGraphile();
    const events: WorkerEvents = new EventEmitter();
    // Unbatched, a job that cannot be marked done is an unhandled rejection.
    const preset = { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } };
    const options = { ...shared, events, preset, forbiddenFlags, concurrency: 1, pollInterval: POLL_MS };
    const started = runTaskList({ ...options, noHandleSignals: true }, { run: deliver, timer: deliverTimer }, pgPool);
    workers = started;
    // A pool does not get over every lost connection, and listens again only after a long wait, so it is replaced.
    const retire = (): void => void (workers === started && stopWorkers());
    events.on("worker:getJob:error", retire).on("pool:listen:error", retire).on("pool:gracefulShutdown", retire);
    const ended: Promise<unknown> = Promise.allSettled([started.promise]).then(() => shutdowns.delete(ended));
    shutdowns.add(ended);
  }

  function stopWorkers(): void {
    const retired = workers;
    workers = undefined;
    // What a failed shutdown leaves locked is unlocked like a dead worker's.
    queueMicrotask(() => void Promise.allSettled([retired?.gracefulShutdown()]));
  }

  async function tend(): Promise<void> {
    // A silence that cut this process off may have cut off the holders too. They get a round to show that they live.
    let lapsedBy = Number.MAX_SAFE_INTEGER;
    let seenAt: number | undefined;
    for (let round = 0; !stopping.signal.aborted; round++) {
      if (seenAt !== undefined) lapsedHereBy = seenAt + MOST_UNSEEN_MS;
      try {
        if (!workers || round % TENDS_BETWEEN.fullChecks === 0)
          await Promise.all([offerForgotten(db, lapsedBy), offerForgottenTimers(db, lapsedBy), tidy()]);
        else await Promise.all([offerAbandoned(db, lapsedBy), offerAbandonedTimers(db, lapsedBy)]);
        if (round % TENDS_BETWEEN.unlocks === 0) await unlockStuckJobs(db);
        if (!workers && !stopping.signal.aborted) await startWorkers();
        const askedAt = Date.now();
        lapsedBy = (await noteUp()) + MOST_UNSEEN_MS;
        seenAt = askedAt;
      } catch (error) {
        // While the database is away these fail, and the next round tries again.
        if (!(error instanceof ReeveError)) taker.report(error);
      }
      await Promise.allSettled([setTimeout(TEND_MS, undefined, { signal: stopping.signal })]);
    }
  }

  const tending = tend();
  return {
    nudge() {
      idle = false;
      workers?.nudge(1);
    },

    async stop() {
      stopping.abort();
      await tending;
      stopWorkers();
      await Promise.all(shutdowns);
      await pgPool.end();
    },
  };
}

/** One pool of workers delivers both runs and timers. */
export function openQueues(ports: QueuePorts): { runs: RunQueue; timers: TimerQueue } {
  let serving: ReturnType<RunQueue["serve"]> | undefined;
  let timerTaker: TimerTaker | undefined;
  const timers: TimerTaker = {
    accepts: (kind) => timerTaker?.accepts(kind) ?? false,
    crowded: () => timerTaker?.crowded() ?? [],
    take: async (timer) => (await timerTaker?.take(timer)) ?? false,
  };
  return {
    runs: { serve: (taker) => (serving = serve(ports, taker, timers)) },
    timers: {
      serve(taker) {
        timerTaker = taker;
        return { nudge: () => serving?.nudge() };
      },
    },
  };
}
