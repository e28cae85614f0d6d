import type { ServerResponse } from "node:http";
import { canonicalJson } from "../../domain/json.ts";
import type { Services } from "../../services/context.ts";
import type { Credential } from "./credentials.ts";
import { MAX_STREAMS_PER_PERSON } from "./limits.ts";
import { HttpError, problemOf } from "./problems.ts";

const HEARTBEAT_MS = 15_000;
const REVIEW_MS = 1000;
/** What comes within this time shares one write, so that many readers of a busy run cost few system calls. */
const GATHER_MS = 20;
const MAX_GATHERED_CHARS = 64 * 1024;

interface OpenStream {
  credential: Credential;
  beat(): void;
  /** Without a last message, the client takes it as a dropped connection, and comes back. */
  stop(last?: string): void;
}

export interface Streams {
  /** Refuses a person who has too many open. */
  admit(credential: Credential): void;
  /** Sends updates as server-sent events, until they end, the client leaves or its credential no longer holds. */
  send(outgoing: ServerResponse, credential: Credential, updates: AsyncIterable<object>): Promise<void>;
  close(): void;
}

const personOf = ({ principal }: Credential): string => `${principal.orgId} ${principal.id}`;
const named = (event: string, data: unknown): string => `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;

export function createStreams(services: Services): Streams {
  const open = new Set<OpenStream>();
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

  async function send(outgoing: ServerResponse, credential: Credential, updates: AsyncIterable<object>): Promise<void> {
    const iterator = updates[Symbol.asyncIterator]();
    let gathered = "";
    let gathering: NodeJS.Timeout | undefined;
    let drained = (): void => {};

    function flush(): void {
      clearTimeout(gathering);
      gathering = undefined;
      outgoing.write(gathered);
      gathered = "";
    }

    function stop(last = ""): void {
      if (!open.delete(stream)) return;
      count(credential, -1);
      clearTimeout(gathering);
      outgoing.end(gathered + last);
      drained();
      iterator.return?.().catch(services.report);
    }

    const stream = { credential, stop, beat: () => outgoing.writableNeedDrain || outgoing.write(": heartbeat\n\n") };
    open.add(stream);
    count(credential, 1);
    if (outgoing.destroyed) return stop();
    outgoing.once("close", () => stop()).on("drain", () => drained());
    outgoing.writeHead(200, { "Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no" });
    outgoing.write("retry: 1000\n\n");
    try {
      for (let next = await iterator.next(); !next.done && open.has(stream); next = await iterator.next()) {
        const { value } = next;
        gathered += `${"seq" in value ? `id: ${value.seq}\n` : ""}data: ${JSON.stringify(value)}\n\n`;
        if (gathered.length > MAX_GATHERED_CHARS) flush();
        else gathering ??= setTimeout(flush, GATHER_MS);
        if (outgoing.writableNeedDrain) await new Promise<void>((resolve) => (drained = resolve));
      }
      stop(named("end", {}));
    } catch (error) {
      if (open.has(stream)) stop(failure(error));
    }
  }

  return {
    send,
    admit(credential) {
      if ((counts.get(personOf(credential)) ?? 0) < MAX_STREAMS_PER_PERSON) return;
      const message = `You have ${MAX_STREAMS_PER_PERSON} streams open, which is the limit. Close one.`;
      throw new HttpError(429, "failed", message, { "Retry-After": "5" });
    },
    close() {
      for (const timer of timers) clearInterval(timer);
      for (const { stop } of [...open]) stop();
    },
  };
}
