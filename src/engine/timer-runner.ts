import { ReeveError } from "../domain/errors.ts";
import type { Store } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import {
  TIMER_KINDS,
  type Timer,
  type TimerGroup,
  type TimerName,
  type TimerTaker,
} from "../domain/ports/timers-store.ts";
import { LEASE_MS } from "./holding.ts";

/** `signal` aborts when the process is closing. A handler that is cut short must throw, or set its timer again. */
export type TimerHandler = (timer: Timer, signal: AbortSignal) => Promise<void>;
export type TimerHandlers = Partial<Record<Timer["kind"], TimerHandler>>;

interface Ports {
  store: Store;
  clock: Clock;
  newId(prefix: string): string;
  report(error: unknown): void;
}

const POLL_MS = 250;
const HEARTBEAT_MS = LEASE_MS / 4;
/** For each kind, so that slow webhooks never keep a schedule waiting. */
const MAX_AT_ONCE = 64;
const BACKOFF_MS = { first: 1000, most: 3_600_000 };
const CLOSING_GRACE_MS = 1000;

const idOf = ({ kind, key }: TimerName): string => `${kind} ${key}`;
const groupOf = ({ key }: TimerName): string | undefined => /^([^/]+)\//.exec(key)?.[1];

/** Runs the handlers of due timers side by side, each under a lease that it keeps alive. */
export class TimerRunner implements TimerTaker {
  private readonly ports: Ports;
  private readonly handlers: TimerHandlers;
  private readonly owner: string;
  private readonly inHand = new Map<string, { timer: TimerName; done: Promise<void> }>();
  private readonly stopping = new AbortController();
  private stopBeating: (() => void) | undefined;
  private stopPolling: (() => void) | undefined;
  private onPlaceFree: (() => void) | undefined;
  private abandoned = false;

  constructor(ports: Ports, handlers: TimerHandlers) {
    this.ports = ports;
    this.handlers = handlers;
    this.owner = ports.newId("process");
  }

  /** Takes timers as they fall due: from the store's queue, or by polling. */
  serve(): void {
    const queue = this.ports.store.sharing?.timers;
    this.onPlaceFree = queue ? queue.serve(this).nudge : () => this.inBackground(this.takeDue());
    if (!queue) this.stopPolling = this.ports.clock.every(POLL_MS, this.onPlaceFree);
  }

  /** Handles what is due, and what that makes due, until nothing is. */
  async runDue(): Promise<void> {
    while ((await this.takeDue()) || this.inHand.size > 0) await Promise.all(this.pending());
  }

  /** A handler that outlasts the grace is left behind, and its timer is freed like a dead process's. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.stopPolling?.();
    if (this.inHand.size === 0) return;
    const waiting = new AbortController();
    await Promise.race([Promise.all(this.pending()), this.ports.clock.sleep(CLOSING_GRACE_MS, waiting.signal)]);
    waiting.abort();
    this.abandoned = true;
    this.stopBeating?.();
  }

  accepts(kind: Timer["kind"]): boolean {
    if (this.stopping.signal.aborted || !this.handlers[kind]) return false;
    return this.held(kind).length < MAX_AT_ONCE;
  }

  /** A group stops once it holds as many places as are free, so a slow one leaves room however long its backlog is. */
  crowded(): TimerGroup[] {
    return TIMER_KINDS.flatMap((kind) => {
      const groups = this.held(kind).map(groupOf);
      const free = MAX_AT_ONCE - groups.length;
      return [...new Set(groups)].flatMap((name) =>
        name !== undefined && groups.filter((each) => each === name).length >= free ? [{ kind, name }] : [],
      );
    });
  }

  async take(timer: TimerName): Promise<boolean> {
    const { store, clock } = this.ports;
    const handler = this.handlers[timer.kind];
    const id = idOf(timer);
    if (!handler || this.inHand.has(id) || !this.accepts(timer.kind)) return false;
    if (this.crowded().some(({ kind, name }) => kind === timer.kind && name === groupOf(timer))) return false;
    const claiming = store.transaction(
      (tx) => tx.timers.claim(timer, { owner: this.owner, until: clock.now() + LEASE_MS }, clock.now()),
      { flush: store.concurrent, only: id },
    );
    const handled = claiming.then(
      (claim) => claim && this.handle(handler, { ...timer, at: claim.at }, claim.failures).then(() => true),
      // The claim's error is the caller's.
      () => false,
    );
    const done = handled.then((wasHandled) => {
      this.inHand.delete(id);
      if (this.inHand.size === 0) this.stopBeating = void this.stopBeating?.();
      if (wasHandled) this.onPlaceFree?.();
    });
    this.inHand.set(id, { timer, done });
    this.stopBeating ??= clock.every(HEARTBEAT_MS, () => this.inBackground(this.renew()));
    return (await claiming) !== undefined;
  }

  private held(kind: Timer["kind"]): TimerName[] {
    return [...this.inHand.values()].flatMap(({ timer }) => (timer.kind === kind ? [timer] : []));
  }

  private pending(): Promise<void>[] {
    return [...this.inHand.values()].map(({ done }) => done);
  }

  private async takeDue(): Promise<boolean> {
    const { store, clock } = this.ports;
    const kinds = TIMER_KINDS.filter((kind) => this.accepts(kind));
    const due = await store.read.timers.due(kinds, clock.now(), MAX_AT_ONCE, this.crowded());
    return (await Promise.all(due.map((timer) => this.take(timer)))).includes(true);
  }

  private async handle(handler: TimerHandler, timer: Timer, failures: number): Promise<void> {
    const { store, clock, report } = this.ports;
    const { signal } = this.stopping;
    let retryAt: number | undefined;
    try {
      await handler(timer, signal);
    } catch (error) {
      if (!signal.aborted) report(error);
      retryAt = clock.now() + (signal.aborted ? 0 : Math.min(BACKOFF_MS.first * 2 ** failures, BACKOFF_MS.most));
    }
    if (this.abandoned) return;
    const options = { flush: false, only: idOf(timer) };
    await this.inBackground(store.transaction((tx) => tx.timers.release(timer, this.owner, retryAt), options));
  }

  private renew(): Promise<void> {
    const { store, clock } = this.ports;
    const timers = [...this.inHand.values()].map(({ timer }) => timer);
    const options = { flush: false, only: this.owner, urgent: true };
    return store.transaction(
      (tx) => tx.timers.renew(timers, { owner: this.owner, until: clock.now() + LEASE_MS }),
      options,
    );
  }

  /** While the store is away these fail. The next tick tries again, and a lease that is not let go runs out. */
  private inBackground(task: Promise<unknown>): Promise<unknown> {
    return task.catch((error) => error instanceof ReeveError || this.ports.report(error));
  }
}
