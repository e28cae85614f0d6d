import { setMaxListeners } from "node:events";
import { ModelError, type ModelReply, type ModelRequest, type RespondOptions } from "../../domain/ports/model.ts";
import type { Endpoint } from "./endpoint.ts";
import { toModelError } from "./errors.ts";

export interface Timeouts {
  /** The longest wait for a reply to begin, or for hidden reasoning to end. */
  firstTokenMs: number;
  /** The longest silence once it is flowing. */
  stallMs: number;
}

/** One request in flight, and the watch on its silences. */
export interface Attempt extends RespondOptions {
  /** Output has just arrived, and more should follow soon. */
  flowing(): void;
  /** The model may now be silent for long. */
  thinking(): void;
}

/** A reply as its wire gave it: with wire names for tools, and no price. */
export interface WireReply extends Omit<ModelReply, "usd"> {
  cacheWriteTokens?: number;
  /** What the server says that it charged. */
  chargedUsd?: number;
  /** Whether a chat-completions server turned out to be Ollama. */
  fromOllama?: boolean;
}

export type Backend = (request: ModelRequest, attempt: Attempt) => Promise<WireReply>;

const MINUTE_MS = 60_000;

export function defaultTimeouts({ hosted }: Endpoint): Timeouts {
  // Any other server may be a CPU that reads 40 tokens a second.
  return hosted
    ? { firstTokenMs: 10 * MINUTE_MS, stallMs: 5 * MINUTE_MS }
    : { firstTokenMs: 30 * MINUTE_MS, stallMs: 2 * MINUTE_MS };
}

/** Runs `work` until it ends, the caller aborts or the model is silent for too long. */
export async function runAttempt<T>(
  endpoint: Endpoint,
  timeouts: Timeouts,
  { signal, onText }: RespondOptions,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort(signal.reason);
  // The parallel tasks of a run share one signal, and Node warns of a leak from the eleventh.
  setMaxListeners(0, signal);
  signal.addEventListener("abort", abort);

  let watch: { limitMs: number; timer: NodeJS.Timeout } | undefined;
  function allow(limitMs: number): void {
    if (watch?.limitMs === limitMs) {
      watch.timer.refresh();
      return;
    }
    clearTimeout(watch?.timer);
    const timer = setTimeout(() => {
      controller.abort(
        new ModelError("transient", `${endpoint.name} stalled: it sent nothing for ${limitMs / 1000} s.`),
      );
    }, limitMs);
    watch = { limitMs, timer };
  }

  try {
    allow(timeouts.firstTokenMs);
    return await work({
      signal: controller.signal,
      onText,
      flowing: () => allow(timeouts.stallMs),
      thinking: () => allow(timeouts.firstTokenMs),
    });
  } catch (error) {
    controller.signal.throwIfAborted();
    // The server may still be generating, at the user's cost.
    controller.abort();
    throw toModelError(error, endpoint);
  } finally {
    clearTimeout(watch?.timer);
    signal.removeEventListener("abort", abort);
  }
}

export function unfinished({ name }: Endpoint, reason?: string): ModelError {
  const because = reason ? ` (${reason.slice(0, 60)})` : "";
  return new ModelError("transient", `The reply from ${name} ended before it was finished${because}.`);
}
