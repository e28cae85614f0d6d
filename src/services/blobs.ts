import { ReeveError } from "../domain/errors.ts";
import { sha256 } from "../domain/json.ts";
import type { Blobs } from "../domain/ports/blobs.ts";
import type { Store } from "../domain/ports/store.ts";

/** Changed files are kept in the store, so a diff outlives its copy. */
export function blobsIn(store: Store): Blobs {
  return {
    async put(contents) {
      const blobs = contents.map((bytes) => ({ hash: sha256(bytes), bytes }));
      await store.transaction(
        async (tx) => {
          // In one order, so that two writers of the same files cannot deadlock.
          for (const { hash, bytes } of blobs.toSorted((a, b) => a.hash.localeCompare(b.hash)))
            await tx.putBlob(hash, bytes);
        },
        { flush: true, only: blobs[0]?.hash ?? "" },
      );
      return blobs.map(({ hash }) => hash);
    },

    async get(hash) {
      const bytes = await store.read.blob(hash);
      if (!bytes) throw new ReeveError("failed", `The stored content ${hash} is missing.`);
      return bytes;
    },
  };
}
