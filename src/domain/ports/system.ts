export interface Clock {
  now(): number;
  /** Rejects if `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** Calls `tick` every `ms` until the returned function is called. It does not keep the process alive. */
  every(ms: number, tick: () => void): () => void;
  /** Resolves once the work that is ready now has had its turn. No timer is involved. */
  nextTurn(): Promise<void>;
}

/** Makes an id such as `run_k3v9x2m7q4ab`. */
export type NewId = (prefix: string) => string;
