import type { Recorded, RunEvent } from "../domain/events.ts";
import type { Update } from "../engine/bus.ts";
import { readStream } from "../engine/journal.ts";
import type { Context } from "./context.ts";

export type { Update };

/** How often to look for events that another process has committed. */
const POLL_MS = 100;

export async function eventsAfter({ store }: Context, id: string, afterSeq: number): Promise<Recorded[]> {
  const pages: Recorded[][] = [];
  for await (const page of readStream<RunEvent>(store.read, id, afterSeq)) pages.push(page);
  return pages.flat();
}

/**
 * Every event after `afterSeq`, in order and once, until the run ends or needs a person. Between them come
 * streamed text and notices, if the run is driven in this process and the reader keeps up.
 */
export async function* watchRun(context: Context, id: string, afterSeq: number): AsyncGenerator<Update> {
  const { bus, engine, clock } = context;
  const subscription = bus.subscribe(id);
  let cursor = afterSeq;
  let settled = false;
  let wake = (): void => {};
  const settling = engine.settle(id).finally(() => {
    settled = true;
    wake();
  });
  // The reader may stop early, and then nothing else awaits it.
  settling.catch(() => {});
  const stopPolling = clock.every(POLL_MS, () => wake());

  async function* catchUp(): AsyncGenerator<Recorded> {
    for (const recorded of await eventsAfter(context, id, cursor)) {
      cursor = recorded.seq;
      yield recorded;
    }
  }

  try {
    yield* catchUp();
    for (let last = false; !last; ) {
      last = settled;
      const updates = subscription.take();
      for (const update of updates) {
        if ("note" in update) yield update;
        else if (update.seq > cursor + 1) yield* catchUp();
        else if (update.seq === cursor + 1) {
          cursor = update.seq;
          yield update;
        }
      }
      if (last || updates.length === 0) yield* catchUp();
      if (settled) continue;
      await new Promise<void>((resolve) => {
        wake = resolve;
        void subscription.ready().then(resolve);
      });
    }
    await settling;
  } finally {
    stopPolling();
    subscription.close();
  }
}
