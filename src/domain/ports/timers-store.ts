import type { Lease } from "./store.ts";

export const TIMER_KINDS = ["schedule", "webhook", "retention"] as const;

/** Work that is due at a time. It is delivered at least once, to one process at a time. */
export interface Timer {
  kind: (typeof TIMER_KINDS)[number];
  /** Keys with the same text before a `/` are one group, which never gets all of a process's places. */
  key: string;
  at: number;
}

export type TimerName = Omit<Timer, "at">;

export interface TimerGroup {
  kind: Timer["kind"];
  name: string;
}

export interface TimerReads {
  /** Those whose time has come and that nobody holds, the oldest first. */
  due(
    kinds: readonly Timer["kind"][],
    now: number,
    limit: number,
    except?: readonly TimerGroup[],
  ): Promise<TimerName[]>;
}

export interface TimerStore extends TimerReads {
  /** Replaces the timer of the same kind and key. */
  set(timer: Timer): Promise<void>;
  setUnlessSet(timer: Timer): Promise<void>;
  clear(timer: TimerName): Promise<void>;
  /** Takes it if it is due and free. `failures` counts those since it was last set. */
  claim(timer: TimerName, lease: Lease, now: number): Promise<{ at: number; failures: number } | undefined>;
  renew(timers: readonly TimerName[], lease: Lease): Promise<void>;
  /** Removes it, or with `retryAt` keeps it until then. One that was set or cleared meanwhile stays as that left it. */
  release(timer: TimerName, owner: string, retryAt?: number): Promise<void>;
}

/** A process that handles timers, as a queue sees it. */
export interface TimerTaker {
  accepts(kind: Timer["kind"]): boolean;
  /** The groups of which it takes no more for now. */
  crowded(): TimerGroup[];
  /** Resolves once its handler has begun, or false if the timer should be offered again. */
  take(timer: TimerName): Promise<boolean>;
}

export interface TimerQueue {
  /** Timers come through the workers that serve runs. `nudge` says that the taker may now accept what it did not. */
  serve(taker: TimerTaker): { nudge(): void };
}
