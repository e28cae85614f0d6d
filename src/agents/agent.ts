import type { EventOf, EventType } from "../domain/events.ts";
import type { RunState } from "../domain/run-state.ts";

/**
 * A pure reaction to an event. Each event that it yields is folded into `run` before it goes on, so it
 * always reads the state as it then stands.
 */
export type Reaction<Handles extends EventType, Emits extends EventType> = (
  event: EventOf<Handles>,
  run: RunState,
) => Iterable<EventOf<Emits>>;

/** Work with I/O, begun only once its intent is committed. It rejects only if `signal` aborted it. */
export type Performance<Intent extends EventType, Emits extends EventType> = (
  intent: EventOf<Intent>,
  run: RunState,
  signal: AbortSignal,
) => Promise<EventOf<Emits>>;

/** The types are the agent's rights: it cannot hear, emit or perform what it has not declared. */
export interface Agent<Handles extends EventType, Emits extends EventType, Performs extends EventType = never> {
  on: { [Type in Handles]: Reaction<Type, Emits> };
  perform: { [Type in Performs]: Performance<Type, Emits> };
}

/** Yields whatever the state now calls for. Starting, resuming and retrying therefore need no code of their own. */
export interface Advances<Emits extends EventType> {
  advance(run: RunState): Iterable<EventOf<Emits>>;
}
