import { ReeveError } from "../errors.ts";
import type { LiveNote } from "../events.ts";
import type { TimerQueue } from "./timers-store.ts";
import type { VectorIndex } from "./vector-index.ts";

export type HearNote = (stream: string, note: LiveNote) => void;

/** Carries streamed text between processes. Nothing is stored, and what cannot be sent at once is dropped. */
export interface TextRelay {
  send(stream: string, thread: string, text: string): void;
  /** Gives other processes' text to `hear`, or with none stops. Call it again and again: that mends a lost connection. */
  listen(hear: HearNote | undefined): Promise<void>;
}

/** The database could not take a working copy's changes just now. Saving again is safe, and may go well. */
export class NotStored extends ReeveError {}

/** What a database on a server adds. */
export interface Sharing {
  relay: TextRelay;
  timers: TimerQueue;
  /** Undefined if the server cannot compare vectors. */
  openVectorIndex(): Promise<VectorIndex | undefined>;
}
