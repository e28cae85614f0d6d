import { ReeveError } from "../domain/errors.ts";
import { isWorking, statusOf } from "../domain/execution-control.ts";
import type { Lease, RunNeeds, StoredSignal, StreamHead } from "../domain/ports/store.ts";
import { DRAIN_MS, type WorkerLimits } from "../domain/queue.ts";
import type { RunState } from "../domain/run-state.ts";
import { drain } from "./drain.ts";
import { Driver, type DriverPorts } from "./driver.ts";
import { type Claim, claimRun, dequeue, failOnBug, LEASE_MS, newLease, type Recorder, withRun } from "./holding.ts";
import { Intake } from "./intake.ts";
import { loadRun } from "./journal.ts";
import { pollHeads } from "./watch-heads.ts";

export type { Recorder };

export interface EngineOptions extends Omit<DriverPorts, "keepEvidence"> {
  /** Names this process in leases. */
  owner: string;
  /** Whether it takes up interrupted runs that nobody has asked it about. */
  takeUpRuns: boolean;
  limits: WorkerLimits;
  /** What this process lacks to drive a run, if anything. */
  lacks(needs: RunNeeds): string | undefined;
  /** Fetches what `toolsOf` must then give at once. */
  prepare(run: RunState): Promise<void>;
  onEnded(run: RunState): Promise<void>;
  /** For errors in work that no caller is waiting for. */
  report(error: unknown): void;
}

const HEARTBEAT_MS = 750;
const SIGNAL_POLL_MS = 100;
const SWEEP_MS = 250;
const WAIT_POLL_MS = 50;
/** How long to leave for another process to take a run that this one cannot drive. */
const OTHERS_PATIENCE_MS = 1500;
/** A silence that cut this process off from a server may have cut off a run's holder too. It gets this long to renew. */
const HOLDER_PATIENCE_MS = 1000;

function stopsRun({ signal }: StoredSignal): boolean {
  return signal.type === "run:pause" || signal.type === "run:cancel";
}

/** Decides which runs this process drives. Any number of engines may share one store: leases and epochs keep them apart. */
export class Engine {
  private readonly options: EngineOptions;
  private readonly driverPorts: DriverPorts;
  private readonly drivers = new Map<string, { driver: Driver; run: RunState }>();
  /** Claims, drives and holds in progress, by run. Each resolves with the run's final state if it has one. */
  private readonly work = new Map<string, Promise<RunState | undefined>>();
  private readonly chores = new Set<Promise<unknown>>();
  private readonly followUps = new Set<Promise<unknown>>();
  private readonly timers: (() => void)[] = [];
  private readonly intake: Intake | undefined;
  private closing = false;

  constructor(options: EngineOptions) {
    this.options = options;
    const { bus, clock, committer } = options;
    this.driverPorts = {
      ...options,
      keepEvidence: (runId, evidence) => {
        if (!this.closing) this.chore(committer.commit((tx) => tx.addSignal(runId, evidence), { flush: true }));
      },
    };
    const repeat = (ms: number, task: () => Promise<void>): void => {
      let busy = false;
      const tick = (): void => {
        if (busy) return;
        busy = true;
        // While the store is away these fail, and the next tick tries again. Drivers say so themselves.
        const attempt = task().catch((error) => {
          if (!(error instanceof ReeveError)) throw error;
        });
        this.chore(attempt.finally(() => (busy = false)));
      };
      this.timers.push(clock.every(ms, tick));
    };
    repeat(HEARTBEAT_MS, () => this.renewLeases());
    repeat(SIGNAL_POLL_MS, () => this.deliverSignals());
    repeat(SIGNAL_POLL_MS, () => pollHeads(bus, options.store));
    const relay = options.store.sharing?.relay;
    if (relay) {
      bus.relayTo(relay);
      repeat(SIGNAL_POLL_MS, () => relay.listen(bus.watched().length > 0 ? bus.hear : undefined));
    }
    if (!options.takeUpRuns) return;
    const intake = new Intake(options, {
      has: (runId) => this.work.has(runId),
      size: () => this.work.size,
      canDrive: (needs) => !this.lacks(needs),
      takeUp: (runId) => this.takeUp(runId),
    });
    this.intake = intake;
    if (!options.store.queue) repeat(SWEEP_MS, () => intake.look());
  }

  lease(): Lease {
    return newLease(this.options);
  }

  /** Drives a run that was created under this engine's lease. */
  adopt(run: RunState, head: StreamHead): void {
    this.track(run.id, this.drive(run, head, "start", []));
  }

  /** Acts on a signal that has just been stored. Resolves when the run has read it, or nobody here or elsewhere will. */
  async notice(runId: string): Promise<void> {
    const { store, clock } = this.options;
    const [last] = (await store.read.signalsFor(runId)).slice(-1);
    await this.attend(runId, false, async (local) => {
      const unread = (await store.read.signalsFor(runId)).filter(({ id }) => id <= (last?.id ?? 0));
      this.drivers.get(runId)?.driver.deliver(unread);
      if (unread.length > 0 && local) await clock.sleep(1);
      return unread.length === 0;
    });
  }

  /** Resolves when the run has ended or needs a person, driving it if nobody else is. Gives its state if it was driven here. */
  async settle(runId: string): Promise<RunState | undefined> {
    let state: RunState | undefined;
    await this.attend(runId, true, async (local) => {
      state = await local;
      const row = await this.options.store.read.run(runId);
      return !row?.runnable && (state !== undefined || !this.work.has(runId));
    });
    return state;
  }

  /** Gives `work` sole use of a run that is not being driven, to add to its journal. */
  async hold<T>(runId: string, work: (run: RunState, record: Recorder) => Promise<T>): Promise<T> {
    const { clock } = this.options;
    for (const until = clock.now() + 2 * LEASE_MS; clock.now() < until; await clock.sleep(WAIT_POLL_MS)) {
      if (this.work.has(runId)) continue;
      const held = claimRun(this.options, runId).then((claim) => claim && withRun(this.options, claim.head, work));
      this.track(
        runId,
        held.then(
          () => undefined,
          () => undefined,
        ),
      );
      const result = await held;
      if (result) return result.value;
    }
    throw new ReeveError("conflict", `Run ${runId} is in use. Try again when it has stopped.`);
  }

  /** Takes no more runs, and stops each at a safe point. Those with work left are free at once for another process. */
  async close(): Promise<void> {
    if (this.intake) this.chore(this.intake.stop());
    while (this.followUps.size > 0) await Promise.allSettled(this.followUps);
    this.closing = true;
    for (const { driver, run } of this.drivers.values()) {
      const limitMs = this.options.limits.drainMs ?? (run.request.dispatch === "queue" ? DRAIN_MS : 0);
      this.chore(drain(this.options, driver, run, limitMs));
    }
    await Promise.allSettled(this.work.values());
    for (const stop of this.timers) stop();
    while (this.chores.size > 0) await Promise.allSettled(this.chores);
  }

  /** Keeps `close` waiting for work that no caller awaits. */
  chore(task: Promise<unknown>): void {
    const tracked = task.catch(this.options.report).finally(() => this.chores.delete(tracked));
    this.chores.add(tracked);
  }

  /** Work that follows a run's end, and may itself need runs driven. `close` lets it finish first. */
  private followUp(task: Promise<unknown>): void {
    const tracked = task.catch(this.options.report).finally(() => this.followUps.delete(tracked));
    this.followUps.add(tracked);
    this.chore(tracked);
  }

  private async attend(
    runId: string,
    patient: boolean,
    isDone: (local: Promise<RunState | undefined> | undefined) => Promise<boolean>,
  ): Promise<void> {
    const { store, clock, bus } = this.options;
    let lapsedSince: number | undefined;
    for (let giveUpAt = Number.POSITIVE_INFINITY; !this.closing; ) {
      if (await isDone(this.work.get(runId))) return;
      const row = this.closing || this.work.has(runId) ? undefined : await store.read.run(runId);
      if (!row || this.work.has(runId)) continue;
      const isFree = row.runnable && row.leaseUntil <= clock.now();
      lapsedSince = isFree && row.leaseUntil > 0 && store.concurrent ? (lapsedSince ?? clock.now()) : undefined;
      if (isFree && (lapsedSince === undefined || clock.now() - lapsedSince >= HOLDER_PATIENCE_MS)) {
        // Stopping a run takes no model or tool, so any process may do that much.
        const stopping = (await store.read.signalsFor(runId)).slice(-1).some(stopsRun);
        const lacking = stopping ? undefined : this.lacks(row.needs);
        if (!lacking && (stopping || !row.needs.worker)) {
          void this.takeUp(runId);
          continue;
        }
        // A queued run takes its turn, which the sweep gives it.
        if (lacking || !patient)
          giveUpAt = Math.min(giveUpAt, clock.now() + (patient ? OTHERS_PATIENCE_MS : 2 * SWEEP_MS));
        if (clock.now() >= giveUpAt)
          return bus.announce(runId, {
            type: "notice",
            text: lacking ? `This run cannot go on here. ${lacking}` : "It waits its turn in the queue.",
          });
      }
      await clock.sleep(WAIT_POLL_MS);
    }
  }

  private lacks(needs: RunNeeds): string | undefined {
    if (needs.worker && !this.options.takeUpRuns) return "It is queued, and waits for `reeve worker` or `reeve serve`.";
    return this.options.lacks(needs);
  }

  /** Gives the claim, whose error is also that of the tracked work. */
  private takeUp(runId: string): Promise<unknown> {
    if (this.closing || this.work.has(runId)) return Promise.resolve();
    const claiming = claimRun(this.options, runId);
    const driven = claiming.then((claim) => claim && this.driveFromJournal(claim));
    this.track(runId, driven);
    return claiming;
  }

  private async driveFromJournal({ head, crashed }: Claim): Promise<RunState | undefined> {
    const { read } = this.options.store;
    const run = await loadRun(read, head.stream);
    const signals = await read.signalsFor(run.id);
    const cause = crashed && isWorking(statusOf(run)) ? "crash" : "wake";
    return this.drive(run, await dequeue(this.options, run, head), cause, signals);
  }

  private track(runId: string, work: Promise<RunState | undefined>): void {
    const tracked = work.finally(() => {
      this.work.delete(runId);
      if (this.intake?.ended(runId)) this.sweepNow();
    });
    this.work.set(runId, tracked);
    tracked.catch(this.options.report);
  }

  private async drive(
    run: RunState,
    head: StreamHead,
    cause: "start" | "wake" | "crash",
    signals: StoredSignal[],
  ): Promise<RunState | undefined> {
    const wasHalted =
      run.halt !== undefined &&
      !signals.some(({ signal }) => signal.type === "run:retry" || signal.type === "run:resume");
    await this.options.prepare(run);
    const driver = new Driver(this.driverPorts, run, head, cause, signals);
    this.drivers.set(run.id, { driver, run });
    if (this.closing) driver.stop();
    try {
      const ended = await driver.done;
      if (ended?.halt && !wasHalted) this.followUp(this.options.onEnded(ended));
      if (ended || !this.options.store.concurrent) return ended;
    } catch (error) {
      if (error instanceof ReeveError) throw error;
      this.options.report(error);
      await failOnBug(this.options, head, error);
      return undefined;
    } finally {
      this.drivers.delete(run.id);
      await this.options.agents.executor.release(run);
    }
    // A server's crash undoes the steps that were not flushed. The run is then still held here, and goes on from the rest.
    const left = await this.options.store.read.head(run.id);
    return left?.epoch === head.epoch ? this.driveFromJournal({ head: left, crashed: true }) : undefined;
  }

  private async renewLeases(): Promise<void> {
    if (this.work.size === 0) return;
    const drivers = [...this.drivers];
    const ids = [...this.work.keys()];
    const held = new Set(
      await this.options.committer.commit((tx) => tx.renewLeases(ids, this.lease()), {
        flush: false,
        only: this.options.owner,
        urgent: true,
      }),
    );
    for (const [id, { driver }] of drivers) if (!held.has(id)) driver.close();
  }

  private async deliverSignals(): Promise<void> {
    if (this.drivers.size === 0) return;
    for (const { driver } of this.drivers.values()) driver.checkTime();
    for (const stored of await this.options.store.read.signalsHeldBy(this.options.owner)) {
      this.drivers.get(stored.runId)?.driver.deliver([stored]);
    }
  }

  /** For when a job has been published here, or a place has come free. */
  sweepNow(): void {
    if (this.intake) this.chore(this.intake.look());
  }
}
