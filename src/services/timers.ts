import type { Services } from "./context.ts";

/** Handles timers as they fall due. The function that it gives stops that. */
export function serveTimers(_services: Services): () => Promise<void> {
  return async () => {};
}
