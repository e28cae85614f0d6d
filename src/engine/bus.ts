import type { LiveNote, Recorded, RunEvent } from "../domain/events.ts";
import type { TextRelay } from "../domain/ports/shared-store.ts";

export type Update<Event = RunEvent> = Recorded<Event> | { note: LiveNote };

interface Subscription<Event> {
  /** What has come since the last call. It may have gaps, which the journal fills. */
  take(): Update<Event>[];
  /** The highest sequence number that the stream is known to have reached. */
  head(): number;
  close(): void;
}

/** Tells subscribers of what has been committed. They cannot change a stream, and a slow one cannot slow it. */
export interface EventBus {
  publish(stream: string, events: readonly Recorded<unknown>[]): void;
  /** Says that a stream has reached `seq`, without its events. */
  moved(stream: string, seq: number): void;
  announce(stream: string, note: LiveNote): void;
  /** Tells of a note from another process, which is not passed on. */
  hear(stream: string, note: LiveNote): void;
  /** From now on, streamed text also goes to other processes. A notice is about this one, and stays here. */
  relayTo(relay: TextRelay): void;
  /** The caller names the stream's event type. `wake` is called whenever there is something new. */
  subscribe<Event = RunEvent>(stream: string, wake: () => void): Subscription<Event>;
  watched(): string[];
  /** Hears every stream's events as this process commits them. It must not change them, throw or take long. */
  tap(listener: (stream: string, events: readonly Recorded<unknown>[]) => void): void;
}

interface Listener {
  buffer: Update<unknown>[];
  head: number;
  wake(): void;
}

const MAX_BUFFERED = 2000;

export function createBus(): EventBus {
  const listeners = new Map<string, Set<Listener>>();
  const taps: Parameters<EventBus["tap"]>[0][] = [];
  let others: TextRelay | undefined;

  function tell(stream: string, updates: readonly Update<unknown>[], head = 0): void {
    for (const listener of listeners.get(stream) ?? []) {
      if (updates.length === 0 && head <= listener.head) continue;
      listener.buffer.push(...updates.slice(0, MAX_BUFFERED - listener.buffer.length));
      listener.head = Math.max(listener.head, head);
      listener.wake();
    }
  }

  return {
    publish(stream, events) {
      tell(stream, events, events.at(-1)?.seq);
      for (const tap of taps) tap(stream, events);
    },
    tap: (listener) => void taps.push(listener),
    moved: (stream, seq) => tell(stream, [], seq),
    announce(stream, note) {
      tell(stream, [{ note }]);
      if (note.type === "text") others?.send(stream, note.thread, note.text);
    },
    hear: (stream, note) => tell(stream, [{ note }]),
    relayTo(relay) {
      others = relay;
    },
    watched: () => [...listeners.keys()],

    subscribe<Event>(stream: string, wake: () => void): Subscription<Event> {
      const listener: Listener = { buffer: [], head: 0, wake };
      const group = listeners.get(stream) ?? new Set();
      listeners.set(stream, group.add(listener));
      return {
        // Copies, since the run's own state shares these objects.
        take: () => structuredClone(listener.buffer.splice(0)) as Update<Event>[],
        head: () => listener.head,
        close() {
          group.delete(listener);
          if (group.size === 0 && listeners.get(stream) === group) listeners.delete(stream);
        },
      };
    },
  };
}
