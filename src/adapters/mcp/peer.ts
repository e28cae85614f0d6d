import { setTimeout as sleep } from "node:timers/promises";
import type { Json, JsonObject } from "../../domain/json.ts";
import type { Definition, Launch, Server } from "../../domain/mcp.ts";
import type { ListOptions } from "../../domain/ports/mcp.ts";
import { type Connection, connect, Unavailable } from "./connection.ts";

/** One server over all of its connections. */
export interface Peer {
  list(options?: ListOptions): Promise<Definition[]>;
  call(expected: Definition, args: JsonObject, signal: AbortSignal): Promise<Json>;
  close(): Promise<void>;
}

const RETRY_DELAYS_MS = [50, 250];
const FIRST_REST_MS = 500;
const MAX_REST_MS = 30_000;
/** A rest that ends this soon is waited out. During a longer one, callers get the last error at once. */
const MAX_WAIT_MS = 2000;
const CHANGE_DELAY_MS = 200;

export function createPeer(server: Server, launch: Launch): Peer {
  const closing = new AbortController();
  const { signal } = closing;
  const endings = new Set<Promise<void>>();
  let connection: Connection | undefined;
  let listing: Promise<Definition[]> | undefined;
  let rest: { error: unknown; until: number; ms: number } | undefined;
  let onChange: ListOptions["onChange"];
  let changeTimer: NodeJS.Timeout | undefined;

  function track(work: Promise<void>): void {
    const forget = (): boolean => endings.delete(work);
    endings.add(work);
    work.then(forget, forget);
  }

  function onListChanged(): void {
    changeTimer ??= setTimeout(() => {
      changeTimer = undefined;
      // A notification never restarts a server, and a listing that `close` cut off is no news.
      if (!onChange || !connection?.isOpen()) return;
      const changed = connection.list();
      const tell = async (): Promise<void> => (signal.aborted ? undefined : onChange?.(changed));
      track(changed.then(tell, tell));
    }, CHANGE_DELAY_MS).unref();
  }

  async function listWithRetries(): Promise<Definition[]> {
    for (let attempt = 0; ; attempt++) {
      try {
        if (!connection?.isOpen()) connection = await connect({ server, launch, signal, track, onListChanged });
        return await connection.list();
      } catch (error) {
        await connection?.retire();
        const delay = RETRY_DELAYS_MS[attempt];
        if (delay === undefined || !(error instanceof Unavailable && error.transient)) throw error;
        await sleep(delay, undefined, { signal });
      }
    }
  }

  async function listAfterRest(force: boolean): Promise<Definition[]> {
    const waitMs = rest && !force ? rest.until - Date.now() : 0;
    if (waitMs > MAX_WAIT_MS) throw rest?.error;
    if (waitMs > 0) await sleep(waitMs, undefined, { signal });
    try {
      const tools = await listWithRetries();
      rest = undefined;
      return tools;
    } catch (error) {
      const ms = Math.min(MAX_REST_MS, rest ? rest.ms * 2 : FIRST_REST_MS);
      rest = { error, ms, until: Date.now() + ms };
      throw error;
    }
  }

  /** Calls that are inspected together share one listing. */
  function list(options: ListOptions = {}): Promise<Definition[]> {
    onChange = options.onChange ?? onChange;
    listing ??= listAfterRest(options.force ?? false).finally(() => {
      listing = undefined;
    });
    return listing;
  }

  return {
    list,
    async call(expected, args, abort) {
      if (!connection?.isOpen()) await list();
      abort.throwIfAborted();
      if (!connection?.isOpen()) throw new Error(`The server "${server.name}" stopped before the call was sent.`);
      return connection.call(expected, args, abort);
    },
    async close() {
      clearTimeout(changeTimer);
      closing.abort();
      await Promise.allSettled([listing]);
      await Promise.all(endings);
    },
  };
}
