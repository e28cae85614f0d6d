import { ReeveError } from "../domain/errors.ts";
import type { Blobs } from "../domain/ports/blobs.ts";
import type { Store } from "../domain/ports/store.ts";

/** Tells whoever wants a pruned file that it was pruned, and is not lost by some fault. */
export function explainingPruned(blobs: Blobs, { read }: Store): Blobs {
  return {
    ...blobs,
    get: (hash) =>
      blobs.get(hash).catch(async (error) => {
        if (!(await read.operations.retention.wasGivenUp(hash))) throw error;
        throw new ReeveError(
          "conflict",
          "This run's changed files were pruned, so they can no longer be shown, applied or undone. `reeve runs show` still lists them.",
        );
      }),
  };
}
