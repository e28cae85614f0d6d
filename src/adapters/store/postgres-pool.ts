import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { PostgresAdapter, PostgresIntrospector } from "kysely";
import pg from "pg";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Database } from "./dialect.ts";
import { clientOf, fallsBackToPlain, requireOwnSessions, type Server, unreachable } from "./postgres-server.ts";
import { fromStored, StoreCompiler, toStored } from "./postgres-sql.ts";
import { databaseOver, type Run } from "./runner.ts";

const CONNECT_TIMEOUT_MS = 10_000;
/** For a network that has gone silent. */
const QUERY_TIMEOUT_MS = 60_000;
/** A restart is waited out, so that it fails no task. Counted from the start of an outage, after which refusals are quick. */
const OUTAGE_PATIENCE_MS = 15_000;
const RECONNECT_MS = 200;
const MAX_PREPARED = 1000;

// The first bounds how long a frozen process keeps its locks. A stricter `synchronous_commit` than `on` is kept.
const SESSION_SETTINGS = `
  set idle_in_transaction_session_timeout = '3s';
  set lock_timeout = '20s';
  set default_transaction_isolation = 'read committed';
  set search_path = reeve;
  set jit = off;
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

const { INT8, NUMERIC, TEXT } = pg.types.builtins;
const types = new pg.TypeOverrides();
types.setTypeParser(INT8, Number);
types.setTypeParser(NUMERIC, Number);
types.setTypeParser(TEXT, fromStored);

/** A failure that says nothing of the work, which may go well on another try. */
export class Interruption extends ReeveError {}

function explained(error: unknown, { label }: Server): unknown {
  const code = error instanceof pg.DatabaseError ? (error.code ?? "") : "08";
  const message = `${label} cannot be used: ${messageOf(error)}.`;
  // A lost connection, a shutdown, a session ended for idling or for a long transaction, a deadlock.
  if (/^(08|57P|25P0[34]|40)/.test(code)) return new Interruption("failed", message, { cause: error });
  // Resources, locks, time limits, the system, a standby, privileges, damage.
  if (/^(53|55|57|58|25006|42501|XX)/.test(code)) return new ReeveError("failed", message, { cause: error });
  if (code === "54000") return new ReeveError("invalid", `A name or key is too long to store: ${messageOf(error)}.`);
  return error;
}

export function kyselyOver(run: Run): Database {
  return databaseOver(run, {
    createAdapter: () => new PostgresAdapter(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new StoreCompiler(),
  });
}

/** One connection. After an interruption it refuses everything, so work that catches errors cannot go on regardless. */
export interface Session {
  id: string;
  db: Database;
  run: Run;
  /** Several statements with no parameters, in one round trip. */
  script(text: string): Promise<void>;
  /** Sends a script without waiting. In a transaction, the next statement fails if this does. */
  sendAhead(text: string): void;
  /** The `synchronous_commit` that waits for the disk, and the one now set for statements outside a transaction. */
  commitModes: { durable: string; current?: string };
  interruption?: Interruption;
}

/**
 * Postgres's answers to statements that follow a failure in a transaction: that it is aborted, and that a savepoint
 * or a prepared statement does not exist, since making it was refused too.
 */
const AFTER_FAILURE = /^(25P02|3B001|26000)$/;

function sessionOn(client: pg.PoolClient, server: Server): Session {
  const names = new Map<string, string>();
  const socket = (client as pg.Client).connection.stream;
  let failure: unknown;

  async function send(query: pg.QueryConfig): Promise<pg.QueryResult> {
    if (session.interruption) throw session.interruption;
    try {
      const result = await client.query(query);
      failure = undefined;
      return result;
    } catch (cause) {
      const follows = cause instanceof pg.DatabaseError && AFTER_FAILURE.test(cause.code ?? "");
      if (!follows || !failure) failure = explained(cause, server);
      if (failure instanceof Interruption) session.interruption = failure;
      throw failure;
    }
  }

  function sendUnread(query: pg.QueryConfig): void {
    // It leaves in one packet with the statements that follow at once.
    socket.cork();
    process.nextTick(() => socket.uncork());
    void Promise.allSettled([send(query)]);
  }

  const run: Run = async ({ sql: text, parameters, unread }) => {
    if (parameters.length > 0 && names.size < MAX_PREPARED && !names.has(text)) names.set(text, `s${names.size}`);
    const query = { text, name: names.get(text), values: parameters.map(toStored) };
    if (unread) sendUnread(query);
    const { rows, rowCount } = unread ? { rows: [], rowCount: 0 } : await send(query);
    return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
  };
  const session: Session = {
    id: randomUUID(),
    db: kyselyOver(run),
    run,
    script: async (text) => void (await send({ text })),
    sendAhead: (text) => sendUnread({ text }),
    commitModes: { durable: "on" },
  };
  return session;
}

async function setUp(session: Session): Promise<void> {
  await session.script(SESSION_SETTINGS);
  const { rows } = await session.run<{ mode: string }>({
    sql: "select current_setting('synchronous_commit') as mode",
    parameters: [],
  });
  session.commitModes.durable = rows[0]?.mode ?? "on";
}

function configOf({ url }: Server): pg.ClientConfig {
  return {
    connectionString: url,
    application_name: "reeve",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
  };
}

/** Its connections' errors reach whoever uses them next, and never end the process. */
export function createPool(server: Server, max: number, config: pg.PoolConfig = {}): pg.Pool {
  const pool = new pg.Pool({ ...configOf(server), Client: clientOf(server), max, allowExitOnIdle: true, ...config });
  const leaveToNextQuery = (): void => {};
  return pool.on("error", leaveToNextQuery).on("connect", (client) => client.on("error", leaveToNextQuery));
}

export interface Sessions {
  use<T>(work: (session: Session) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export function openSessions(server: Server, max: number): Sessions {
  const pool = createPool(server, max, { types, pipeline: true });
  const sessions = new WeakMap<pg.PoolClient, Session>();
  const busy = new Set<Promise<unknown>>();
  let closed = false;

  async function connect(): Promise<pg.PoolClient> {
    for (; !closed; await setTimeout(RECONNECT_MS)) {
      try {
        const client = await pool.connect();
        server.giveUpAt = undefined;
        return client;
      } catch (error) {
        if (fallsBackToPlain(server, error)) continue;
        server.giveUpAt ??= performance.now() + OUTAGE_PATIENCE_MS;
        if (performance.now() < server.giveUpAt) continue;
        throw unreachable(server, error);
      }
    }
    throw new ReeveError("failed", "This Reeve instance has been closed.");
  }

  async function use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const client = await connect();
    const session = sessions.get(client) ?? sessionOn(client, server);
    try {
      if (!server.keepsSessions) {
        await requireOwnSessions(server, client, configOf(server)).catch((error) => {
          throw error instanceof ReeveError ? error : explained(error, server);
        });
      }
      if (!sessions.has(client)) await setUp(session);
      sessions.set(client, session);
      return await work(session);
    } finally {
      client.release(session.interruption);
    }
  }

  return {
    use(work) {
      const using = use(work).finally(() => busy.delete(using));
      busy.add(using);
      return using;
    },

    async close() {
      closed = true;
      // A pool that is ending never serves those who still wait for a connection.
      await Promise.allSettled(busy);
      await pool.end();
    },
  };
}
