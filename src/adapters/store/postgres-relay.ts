import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import type { PoolClient } from "pg";
import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { HearNote, TextRelay } from "../../domain/ports/shared-store.ts";
import { createPool, type Sessions } from "./postgres-pool.ts";
import type { Server } from "./postgres-server.ts";

const CHANNEL = "(select name from reeve.relay_channel)";
const BATCH_MS = 50;
const MAX_UNSENT_CHARS = 64_000;
/** A payload must be under 8000 bytes, and JSON takes up to six for a character. */
const PIECES = /.{1,1200}/gsu;
/** Postgres keeps notices until every listener has read them, so one that has frozen is cut off. */
const LISTEN = `set tcp_user_timeout = '30s'; do $$ begin execute format('listen %I', ${CHANNEL}); end $$`;

/** Any role that can connect may listen on a channel that it can name, so the name is random, and only Reeve's to read. */
export function relayChannel(): string {
  return `create table if not exists relay_channel as select '${randomUUID()}'::text as name`;
}

const Piece = z.object({ from: z.string(), stream: z.string(), thread: z.string(), text: z.string() });
type Piece = z.infer<typeof Piece>;

export interface PostgresRelay extends TextRelay {
  /** Sends now what is waiting for a stream, or for any, so that it does not arrive after the commit of its reply. */
  flush(stream: string | undefined): Promise<void> | undefined;
  close(): Promise<void>;
}

/** What is not Reeve's own is passed over. */
function pieceIn(payload = ""): Piece | undefined {
  try {
    return Piece.parse(JSON.parse(payload));
  } catch {
    return undefined;
  }
}

export function openRelay(server: Server, sessions: Sessions): PostgresRelay {
  const from = randomUUID();
  const pool = createPool(server, 1);
  const unsent = new Map<string, Piece>();
  /** The streams that have text waiting or on its way. */
  const pending = new Set<string>();
  let unsentChars = 0;
  let timer: NodeJS.Timeout | undefined;
  let sending = Promise.resolve();
  let listener: PoolClient | undefined;

  async function sendBatch(): Promise<void> {
    // Numbered, since Postgres folds equal payloads of one transaction into one.
    const payloads = [...unsent.values()]
      .flatMap((whole) => (whole.text.match(PIECES) ?? []).map((text) => ({ ...whole, text })))
      .map((piece, number) => JSON.stringify({ ...piece, number }).replaceAll("\uffff", "\\uffff"));
    unsent.clear();
    unsentChars = 0;
    if (payloads.length === 0) return;
    const notify = sql`select pg_notify(${sql.raw(CHANNEL)}, payload) is null from unnest(${payloads}::text[]) as payload`;
    // Never sent twice. If it fails, watchers get the text with the reply, from the journal.
    await Promise.allSettled([sessions.use(({ db }) => notify.execute(db))]);
    pending.clear();
    for (const { stream } of unsent.values()) pending.add(stream);
  }

  function sendNow(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    sending = sending.then(sendBatch);
    return sending;
  }

  function hangUp(): void {
    listener?.release(true);
    listener = undefined;
  }

  async function connect(hear: HearNote): Promise<void> {
    const client = await pool.connect();
    listener = client;
    client.on("error", () => listener === client && hangUp());
    client.on("notification", ({ payload }) => {
      const piece = pieceIn(payload);
      if (piece && piece.from !== from) hear(piece.stream, { type: "text", thread: piece.thread, text: piece.text });
    });
    await client.query(LISTEN);
  }

  return {
    send(stream, thread, text) {
      if (text === "" || unsentChars + text.length > MAX_UNSENT_CHARS) return;
      const key = `${stream} ${thread}`;
      unsent.set(key, { from, stream, thread, text: (unsent.get(key)?.text ?? "") + text });
      unsentChars += text.length;
      pending.add(stream);
      timer ??= setTimeout(sendNow, BATCH_MS).unref();
    },

    flush: (stream) => ((stream === undefined ? pending.size > 0 : pending.has(stream)) ? sendNow() : undefined),

    async listen(hear) {
      if (!hear) return hangUp();
      if (listener) return;
      await connect(hear).catch((cause) => {
        hangUp();
        throw new ReeveError("failed", `${server.label} cannot be listened to.`, { cause });
      });
    },

    async close() {
      clearTimeout(timer);
      hangUp();
      await pool.end();
    },
  };
}
