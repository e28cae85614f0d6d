import type { Services } from "./context.ts";

/** Starts what tells the outside world of runs. The function that it gives is called once the engine has closed. */
export function startObservers(_services: Services): () => Promise<void> {
  return async () => {};
}
