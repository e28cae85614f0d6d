import type { LiveNote, Recorded } from "../domain/events.ts";

export type Update = Recorded | { note: LiveNote };

export interface Subscription {
  /** What has come since the last call. After an overflow there are gaps, which the journal fills. */
  take(): Update[];
  /** Resolves when there is something to take. */
  ready(): Promise<void>;
  close(): void;
}

/** Tells subscribers of what has been committed. They cannot change a run, and a slow one cannot slow it. */
export interface EventBus {
  publish(runId: string, events: readonly Recorded[]): void;
  announce(runId: string, note: LiveNote): void;
  subscribe(runId: string): Subscription;
}

const MAX_BUFFERED = 2000;

export function createBus(): EventBus {
  const listeners = new Map<string, Set<(update: Update) => void>>();

  return {
    publish(runId, events) {
      for (const listener of listeners.get(runId) ?? []) for (const event of events) listener(structuredClone(event));
    },

    announce(runId, note) {
      for (const listener of listeners.get(runId) ?? []) listener({ note });
    },

    subscribe(runId) {
      let buffer: Update[] = [];
      let wake = (): void => {};
      const listener = (update: Update): void => {
        if (buffer.length < MAX_BUFFERED) buffer.push(update);
        wake();
      };
      const group = listeners.get(runId) ?? new Set();
      listeners.set(runId, group.add(listener));
      return {
        take() {
          const taken = buffer;
          buffer = [];
          return taken;
        },
        ready: () =>
          new Promise((resolve) => {
            wake = resolve;
            if (buffer.length > 0) resolve();
          }),
        close() {
          group.delete(listener);
          if (group.size === 0) listeners.delete(runId);
        },
      };
    },
  };
}
