import type { Store } from "../domain/ports/store.ts";
import type { EventBus } from "./bus.ts";

const MAX_IDS_A_QUERY = 500;

/** Wakes subscribers of streams that another process has written to. One query serves them all, however many there are. */
export async function pollHeads(bus: EventBus, store: Store): Promise<void> {
  const watched = bus.watched();
  for (let from = 0; from < watched.length; from += MAX_IDS_A_QUERY) {
    for (const { stream, seq } of await store.read.heads(watched.slice(from, from + MAX_IDS_A_QUERY)))
      bus.moved(stream, seq);
  }
}
