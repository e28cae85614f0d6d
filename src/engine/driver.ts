import { ReeveError } from "../domain/errors.ts";
import type { EventOf, RunEvent } from "../domain/events.ts";
import { isWorking, statusOf } from "../domain/execution-control.ts";
import type { Store, StoredSignal, StreamHead } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import type { Toolbox } from "../domain/toolbox.ts";
import type { EventBus } from "./bus.ts";
import type { Committer } from "./committer.ts";
import { decide, type Input } from "./decide.ts";
import type { Stamped } from "./journal.ts";
import { announceOutage, outlastOutage, STORE_PATIENCE_MS, STORE_RETRY_MS } from "./outage.ts";
import { type Agents, examine, type Intent, isIntent, perform } from "./pipeline.ts";
import { recordStep, type Step } from "./record-step.ts";
import { callsWithSlots } from "./slots.ts";

export interface DriverPorts {
  agents: Agents;
  toolsOf(run: RunState): Toolbox;
  store: Store;
  committer: Committer;
  bus: EventBus;
  clock: Clock;
  /** Stores the outcome of a write that the journal can no longer take from this driver. */
  keepEvidence(runId: string, evidence: EventOf<"call:evidence">): void;
}

/** How long a stopping run waits for writes in flight, whose outcomes would otherwise be in doubt. */
const GRACE_MS = { cancelled: 400, other: 2000 };
/** A commit that took longer may have had the process frozen inside it. */
const SUSPICIOUS_COMMIT_MS = 1000;
/** What Reeve does for itself, through the store. It is as safe to repeat after an outage as after a crash. */
const OWN_WORK = new Set<Intent["type"]>([
  "supervisor:brief",
  "supervisor:conclude",
  "memory:store",
  "changes:capture",
  "call:settle",
]);
const SETBACKS = new Set<RunEvent["type"]>(["agent:error", "run:pause", "thread:end"]);
/** How long an outcome waits for the verdict on the next call, to share its commit. */
const VERDICT_PATIENCE_MS = 10;
/** A queued run that only waits this long to try a model again gives up its place, and the queue brings it back. */
const LONG_BACK_OFF_MS = 5000;

/**
 * Carries one run, for as long as it has work that this process can do: input, decide, commit, and only
 * then the effects. The state runs ahead of the journal, so a driver that cannot commit is thrown away.
 */
export class Driver {
  /** Resolves once the run is let go. It gives the state only if the journal holds all of it. */
  readonly done: Promise<RunState | undefined>;

  private readonly ports: DriverPorts;
  private readonly run: RunState;
  private head: StreamHead;
  private uncommitted: Stamped<RunEvent>[] = [];
  private signalIds: number[] = [];
  private readonly seenSignals = new Set<number>();
  private readonly inspecting = new Set<CallState>();
  private readonly effects = new Map<Intent, AbortController>();
  /** `stopping` begins nothing new, but still records outcomes. */
  private mode: "driving" | "stopping" | "closed" = "driving";
  private graceIsOver = false;
  private graceTimer: AbortController | undefined;
  private fault: unknown;
  private shown = "";
  private wake: () => void = () => {};

  constructor(
    ports: DriverPorts,
    run: RunState,
    head: StreamHead,
    cause: "start" | "wake" | "crash",
    signals: StoredSignal[],
  ) {
    this.ports = ports;
    this.run = run;
    this.head = head;
    this.send({ type: "claimed", cause, signals: this.unseen(signals) });
    this.done = this.loop().finally(() => this.close());
  }

  deliver(stored: readonly StoredSignal[]): void {
    const signals = this.mode === "driving" ? this.unseen(stored) : [];
    if (signals.length > 0) this.send({ type: "signals", signals });
  }

  checkTime(): void {
    const event = this.mode === "driving" && this.ports.agents.core.checkTime(this.run, this.ports.clock.now());
    if (event) this.send({ type: "outcome", event });
  }

  /** Lets go of the run so that another process can take it up. */
  stop(): void {
    if (this.mode !== "driving") return;
    this.mode = "stopping";
    const cancelled = this.run.halt?.status === "cancelled";
    for (const [intent, controller] of this.effects) {
      // Cutting off one of the host's own writes would put it in doubt, so a pause lets it finish.
      const mayFinish = intent.type === "call:start" && intent.effect === "write" && intent.access.kind !== "command";
      if (cancelled || !mayFinish) controller.abort();
    }
    if (this.effects.size > 0) {
      this.graceTimer = new AbortController();
      const endGrace = (): void => {
        this.graceIsOver = true;
        this.wake();
      };
      this.ports.clock
        .sleep(cancelled ? GRACE_MS.cancelled : GRACE_MS.other, this.graceTimer.signal)
        .then(endGrace, endGrace);
    }
    this.wake();
  }

  /** Drops the run at once, as when another process has taken it. */
  close(): void {
    this.mode = "closed";
    this.graceTimer?.abort();
    for (const controller of this.effects.values()) controller.abort();
    for (const { event } of this.uncommitted.splice(0)) this.keepAsEvidence(event);
    this.wake();
  }

  private unseen(stored: readonly StoredSignal[]): StoredSignal["signal"][] {
    const fresh = stored.filter(({ id }) => !this.seenSignals.has(id));
    for (const { id } of fresh) {
      this.seenSignals.add(id);
      this.signalIds.push(id);
    }
    return fresh.map(({ signal }) => signal);
  }

  private send(input: Input): void {
    try {
      const at = this.ports.clock.now();
      for (const event of decide(this.ports.agents, this.run, input, at)) this.uncommitted.push({ at, event });
      if (this.run.halt) this.stop();
      if (input.type === "signals")
        for (const [intent, controller] of this.effects) if (!this.isWanted(intent)) controller.abort();
      if (this.mode === "driving") this.inspectProposals();
    } catch (error) {
      this.fail(error);
    }
    this.wake();
  }

  private inspectProposals(): void {
    for (const call of callsWithSlots(this.run, this.inspecting, this.ports.toolsOf(this.run))) {
      this.inspecting.add(call);
      outlastOutage(this.ports, this.run.id, {
        run: () => examine(this.ports.agents, call, this.run),
        wentBadly: (found) => !found.valid || found.policy.decision === "deny",
        isWanted: () => this.mode === "driving",
      }).then(
        (inspection) => {
          this.inspecting.delete(call);
          if (this.mode !== "driving") return;
          this.send(
            call.status === "proposed" ? { type: "inspected", call, inspection } : { type: "signals", signals: [] },
          );
        },
        (error: unknown) => this.mode === "driving" && this.fail(error),
      );
    }
  }

  private fail(error: unknown): void {
    this.fault = error;
    this.close();
  }

  /** An intent stops being wanted when its task is cancelled, or when it was a control tool's and is already done. */
  private isWanted(intent: Intent): boolean {
    if (intent.type === "model:request" || intent.type === "supervisor:brief")
      return this.run.threads.get(intent.thread)?.status === "thinking";
    if (intent.type !== "call:start" && intent.type !== "call:settle") return true;
    return this.run.calls.get(intent.call)?.status === (intent.type === "call:start" ? "running" : "settling");
  }

  private async loop(): Promise<RunState | undefined> {
    const { clock, store } = this.ports;
    while (this.mode !== "closed") {
      // Outcomes and inspections that are ready now share this commit.
      await clock.nextTurn();
      if (this.isClosed()) break;
      const events = this.uncommitted;
      const intents = events
        .map(({ event }) => event)
        .filter((event): event is Intent => isIntent(event) && this.isWanted(event));
      const inFlight = this.effects.size + (this.mode === "driving" ? this.inspecting.size : 0);
      const backOffMs = inFlight === 0 && this.mode === "driving" ? this.longBackOff(intents) : undefined;
      const releasing = backOffMs !== undefined || (intents.length === 0 && (inFlight === 0 || this.graceIsOver));
      const canWait = intents.length === 0 && this.signalIds.length === 0 && !releasing;
      if (canWait && (events.length === 0 || this.awaitsVerdict())) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
        continue;
      }

      this.uncommitted = [];
      const release = releasing ? this.letGo(backOffMs) : undefined;
      const startedAt = clock.now();
      const committed = await this.commit(events, release);
      if (committed && releasing) return this.run;
      const wasFrozen = intents.length > 0 && clock.now() - startedAt > SUSPICIOUS_COMMIT_MS;
      if (!committed || (wasFrozen && (await store.read.head(this.run.id))?.epoch !== this.head.epoch)) break;
      for (const intent of intents) this.launch(intent);
    }
    if (this.fault) throw this.fault;
    return undefined;
  }

  /** A run that is not queued holds no place, and may have nobody to wake it. One whose time would run out must see that. */
  private longBackOff(intents: readonly Intent[]): number | undefined {
    const [only] = intents;
    const delayMs = intents.length === 1 && only?.type === "model:request" ? (only.delayMs ?? 0) : 0;
    if (delayMs < LONG_BACK_OFF_MS || this.run.request.dispatch !== "queue") return undefined;
    return this.ports.agents.core.checkTime(this.run, this.ports.clock.now() + delayMs) ? undefined : delayMs;
  }

  private awaitsVerdict(): boolean {
    const { clock } = this.ports;
    const leftMs = (this.uncommitted[0]?.at ?? 0) + VERDICT_PATIENCE_MS - clock.now();
    if (this.mode !== "driving" || this.inspecting.size === 0 || leftMs <= 0 || leftMs > VERDICT_PATIENCE_MS)
      return false;
    void clock.sleep(leftMs).then(() => this.wake());
    return true;
  }

  private letGo(backOffMs: number | undefined): Step["release"] {
    const leaving = this.mode === "stopping" || backOffMs !== undefined;
    if (!leaving && isWorking(statusOf(this.run))) throw new Error("the run has not ended, yet has nothing to do");
    this.mode = "closed";
    return { moreToDo: leaving && !this.run.halt, wakeAt: backOffMs && this.ports.clock.now() + backOffMs };
  }

  private isClosed(): boolean {
    return this.mode === "closed";
  }

  /** While the store is away nothing new starts, and outcomes wait in memory. */
  private async commit(events: readonly Stamped<RunEvent>[], release: Step["release"]): Promise<boolean> {
    const { run, ports } = this;
    const shown = `${release || run.halt ? statusOf(run) : "running"} ${run.phases.length}`;
    const attempt = recordStep(ports, run, this.head, {
      events,
      signalIds: this.signalIds.splice(0),
      updateSummary: release !== undefined || shown !== this.shown,
      release,
    });
    this.shown = shown;
    for (let failedAt: number | undefined; ; ) {
      try {
        const head = await attempt();
        if (head) this.head = head;
        else for (const { event } of events) this.keepAsEvidence(event);
        return head !== undefined;
      } catch (error) {
        if (!(error instanceof ReeveError) || this.graceIsOver) throw error;
        if (failedAt === undefined) announceOutage(ports.bus, run.id, error);
        // By the clock, since an attempt may itself wait for a lock or a connection.
        failedAt ??= ports.clock.now();
        if (ports.clock.now() - failedAt >= STORE_PATIENCE_MS) throw error;
        await ports.clock.sleep(STORE_RETRY_MS);
      }
    }
  }

  private launch(intent: Intent): void {
    if (this.mode === "closed" || !this.isWanted(intent)) return;
    if (this.mode === "stopping") {
      // This driver alone knows that the call never began, and saying so keeps it out of doubt.
      if (intent.type === "call:start") this.send({ type: "parting", event: { type: "call:redo", call: intent.call } });
      return;
    }
    const controller = new AbortController();
    this.effects.set(intent, controller);
    const finish = (event?: RunEvent): void => {
      this.effects.delete(intent);
      if (event && (this.mode === "closed" || !this.isWanted(intent))) this.keepAsEvidence(event);
      else if (event && this.mode === "driving") this.send({ type: "outcome", event });
      else if (event?.type === "call:end" || event?.type === "model:reply") this.send({ type: "parting", event });
      this.wake();
    };
    outlastOutage(this.ports, this.run.id, {
      run: () => perform(this.ports.agents, intent, this.run, controller.signal),
      wentBadly: ({ type }) => OWN_WORK.has(intent.type) && SETBACKS.has(type),
      isWanted: () => !controller.signal.aborted,
    }).then(finish, (error: unknown) => {
      finish();
      if (!controller.signal.aborted) this.fail(error);
    });
  }

  private keepAsEvidence(event: RunEvent): void {
    if (event.type !== "call:end" || this.run.calls.get(event.call)?.intent?.effect !== "write") return;
    this.ports.keepEvidence(this.run.id, { ...event, type: "call:evidence" });
  }
}
