import { setImmediate as nextTurn } from "node:timers/promises";

/** What comes within this time shares one write. */
const GATHER_MS = 20;
/** Each write takes the thread that drives the run, so a crowd gets fewer and larger ones. */
const READERS_A_GATHER = 100;
const MAX_GATHER_MS = 200;
const MAX_GATHERED_CHARS = 64 * 1024;

export interface Reader {
  /** `position` is the last event's sequence number. */
  take(bytes: Buffer, position: number): void;
  end(): void;
  fail(error: unknown): void;
  feed?: Feed;
}

/** One iterator, and the readers who are all at the same place in it. */
interface Feed {
  readers: Set<Reader>;
  position: number;
  gathered: string;
  close(): void;
}

export type StartFeed = (topic: string, updates: AsyncIterable<object>, after: number, reader: Reader) => Promise<void>;

export function leaveFeed(reader: Reader): void {
  const { feed } = reader;
  reader.feed = undefined;
  if (feed?.readers.delete(reader) && feed.readers.size === 0) feed.close();
}

/**
 * Each reader starts on a feed of its own. Feeds of one topic that reach the same place become one, so that an
 * event is copied and encoded once however many follow it.
 */
export function createFeeds(report: (error: unknown) => void): StartFeed {
  const foremost = new Map<string, Feed>();

  function joinOrLead(topic: string, feed: Feed): void {
    const leader = foremost.get(topic);
    if (!leader || leader.position < feed.position) foremost.set(topic, feed);
    else if (leader !== feed && leader.position === feed.position && leader.gathered === "") {
      for (const reader of [...feed.readers]) {
        leaveFeed(reader);
        leader.readers.add(reader);
        reader.feed = leader;
      }
    }
  }

  return async (topic, updates, after, first) => {
    const iterator = updates[Symbol.asyncIterator]();
    const readers = new Set([first]);
    let gathering: NodeJS.Timeout | undefined;
    const feed: Feed = {
      readers,
      position: after,
      gathered: "",
      close() {
        clearTimeout(gathering);
        if (foremost.get(topic) === feed) foremost.delete(topic);
        iterator.return?.().catch(report);
      },
    };
    first.feed = feed;

    function flush(): void {
      const bytes = Buffer.from(feed.gathered);
      feed.gathered = "";
      if (bytes.length > 0) for (const reader of readers) reader.take(bytes, feed.position);
    }

    function flushSoon(): void {
      gathering ??= setTimeout(
        () => {
          gathering = undefined;
          flush();
          if (readers.size > 0) joinOrLead(topic, feed);
        },
        Math.min(GATHER_MS * Math.ceil(readers.size / READERS_A_GATHER), MAX_GATHER_MS),
      );
    }

    try {
      flushSoon();
      for (let next = await iterator.next(); !next.done && readers.size > 0; next = await iterator.next()) {
        if ("seq" in next.value) {
          feed.position = Number(next.value.seq);
          feed.gathered += `id: ${feed.position}\n`;
        }
        feed.gathered += `data: ${JSON.stringify(next.value)}\n\n`;
        flushSoon();
        if (feed.gathered.length < MAX_GATHERED_CHARS) continue;
        flush();
        // A long history must let sockets and runs have their turn.
        await nextTurn();
      }
      flush();
      for (const reader of readers) reader.end();
    } catch (error) {
      flush();
      for (const reader of readers) reader.fail(error);
    }
  };
}
