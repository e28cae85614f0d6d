/** Work that is due at a time. It is delivered at least once, to one process at a time. */
export interface Timer {
  kind: "schedule" | "webhook" | "retention";
  key: string;
  at: number;
}

export type TimerReads = object;

export interface TimerStore extends TimerReads {
  /** Replaces the timer of the same kind and key. */
  set(timer: Timer): Promise<void>;
  clear(timer: Omit<Timer, "at">): Promise<void>;
}
