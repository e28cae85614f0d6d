import type { Recorded } from "../domain/events.ts";
import type { Update } from "../engine/bus.ts";
import { readStream } from "../engine/journal.ts";
import type { Services } from "./context.ts";

export type { Update };

/**
 * Every event of a stream after `afterSeq`, in order and once, until `end` settles or the reader leaves. Between
 * them come streamed text and notices, if they arise in this process and the reader keeps up.
 */
export function watchStream<Event>(
  { bus, store }: Services,
  stream: string,
  afterSeq: number,
  end?: () => Promise<unknown>,
): AsyncGenerator<Update<Event>> {
  let wake = (): void => {};
  let stirred = false;
  let left = false;
  const stir = (): void => {
    stirred = true;
    wake();
  };

  async function* updates(): AsyncGenerator<Update<Event>> {
    const subscription = bus.subscribe<Event>(stream, stir);
    let cursor = afterSeq;
    let ended = false;
    const ending = end?.().finally(() => {
      ended = true;
      stir();
    });
    // The reader may stop early, and then nothing else awaits it.
    ending?.catch(() => {});

    async function* catchUp(): AsyncGenerator<Recorded<Event>> {
      for await (const page of readStream<Event>(store.read, stream, cursor)) {
        cursor = page.at(-1)?.seq ?? cursor;
        yield* page;
      }
    }

    try {
      yield* catchUp();
      for (let last = false; !last && !left; ) {
        last = ended;
        stirred = false;
        for (const update of subscription.take()) {
          if ("note" in update) yield update;
          else if (update.seq > cursor + 1) yield* catchUp();
          else if (update.seq === cursor + 1) {
            cursor = update.seq;
            yield update;
          }
        }
        if (last || subscription.head() > cursor) yield* catchUp();
        if (!last && !stirred) await new Promise<void>((resolve) => (wake = resolve));
      }
      if (!left) await ending;
    } finally {
      subscription.close();
    }
  }

  // A generator's own `return` waits behind a pending `next`, which on a quiet stream would never come.
  const generator = updates();
  const finish = generator.return.bind(generator);
  return Object.assign(generator, {
    return(value: unknown) {
      left = true;
      stir();
      return finish(value);
    },
  });
}
