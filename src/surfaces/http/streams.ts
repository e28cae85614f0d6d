import type { ServerResponse } from "node:http";
import { canonicalJson } from "../../domain/json.ts";
import type { Services } from "../../services/context.ts";
import type { Credential } from "./credentials.ts";
import { createFeeds, leaveFeed, type Reader } from "./feeds.ts";
import { MAX_STREAMS_PER_PERSON } from "./limits.ts";
import { HttpError, problemOf } from "./problems.ts";

const HEARTBEAT_MS = 15_000;
const REVIEW_MS = 1000;
/** A client with this much unread gets no more until it has read it, and then catches up from the journal. */
const MAX_UNREAD_BYTES = 1024 * 1024;

interface StreamSource {
  /** The same for sources that give the same updates. */
  topic: string;
  after: unknown;
  /** Calls the action, which decides whether this caller may follow. */
  open(after: unknown): Promise<AsyncIterable<object>>;
}

interface OpenStream {
  credential: Credential;
  beat(): void;
  /** Without a last message, the client takes it as a dropped connection, and comes back. */
  stop(last?: string): void;
}

export interface Streams {
  /** Sends updates as server-sent events, until they end, the client leaves or its credential no longer holds. */
  send(outgoing: ServerResponse, credential: Credential, source: StreamSource): Promise<void>;
  count(): number;
  close(): void;
}

const personOf = ({ principal }: Credential): string => `${principal.orgId} ${principal.id}`;
const named = (event: string, data: unknown): string => `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;

export function createStreams(services: Services): Streams {
  const open = new Set<OpenStream>();
  const startFeed = createFeeds(services.report);
  const counts = new Map<string, number>();
  const count = (credential: Credential, change: number): void =>
    void counts.set(personOf(credential), (counts.get(personOf(credential)) ?? 0) + change);
  const failure = (error: unknown): string => named("problem", problemOf(services, error));

  /** A stream whose reader's rights have changed is dropped, so that it is judged afresh when it resumes. */
  async function review(): Promise<void> {
    const current = new Map<string, Promise<string>>();
    for (const { credential, stop } of [...open]) {
      const rights = current.get(credential.secret) ?? credential.again().then(canonicalJson);
      current.set(credential.secret, rights);
      try {
        if ((await rights) !== canonicalJson(credential.principal)) stop();
      } catch (error) {
        stop(failure(error));
      }
    }
  }

  function beatAll(): void {
    for (const { beat } of open) beat();
  }

  const timers = [setInterval(review, REVIEW_MS).unref(), setInterval(beatAll, HEARTBEAT_MS).unref()];

  async function send(outgoing: ServerResponse, credential: Credential, source: StreamSource): Promise<void> {
    if ((counts.get(personOf(credential)) ?? 0) >= MAX_STREAMS_PER_PERSON) {
      const message = `You have ${MAX_STREAMS_PER_PERSON} streams open, which is the limit. Close one.`;
      throw new HttpError(429, "failed", message, { "Retry-After": "5" });
    }
    const updates = await source.open(source.after);

    function stop(last = ""): void {
      leaveFeed(reader);
      if (!open.delete(stream)) return;
      count(credential, -1);
      outgoing.end(last);
    }

    function follow(from: AsyncIterable<object>, after: number): void {
      void startFeed(source.topic, from, after, reader);
      if (outgoing.destroyed || !open.has(stream)) stop();
    }

    const stream = { credential, stop, beat: () => outgoing.writableNeedDrain || outgoing.write(": heartbeat\n\n") };
    const reader: Reader = {
      take(bytes, position) {
        if (outgoing.write(bytes) || outgoing.writableLength < MAX_UNREAD_BYTES) return;
        leaveFeed(reader);
        outgoing.once("drain", () => source.open(position).then((rest) => follow(rest, position), reader.fail));
      },
      end: () => stop(named("end", {})),
      fail: (error) => stop(failure(error)),
    };
    open.add(stream);
    count(credential, 1);
    outgoing.once("close", () => stop());
    outgoing.writeHead(200, { "Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no" });
    outgoing.write("retry: 1000\n\n");
    follow(updates, Number(source.after ?? 0));
  }

  return {
    send,
    count: () => open.size,
    close() {
      for (const timer of timers) clearInterval(timer);
      for (const { stop } of [...open]) stop();
    },
  };
}
