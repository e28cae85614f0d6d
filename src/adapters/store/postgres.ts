import { setImmediate } from "node:timers/promises";
import { type QueryResult, sql } from "kysely";
import { ReeveError } from "../../domain/errors.ts";
import { installQueue, openQueues } from "../queue/graphile.ts";
import { offerRun } from "../queue/jobs.ts";
import { offerTimer, withdrawTimer } from "../queue/timer-jobs.ts";
import type { Database, Dialect } from "./dialect.ts";
import { appendRecords } from "./postgres-append.ts";
import { allowingForRestarts, LEASE_CLOCKS, noteDatabaseUp, RESTART_ALLOWANCE } from "./postgres-leases.ts";
import { createPool, kyselyOver, openSessions, type Sessions } from "./postgres-pool.ts";
import { openRelay, relayChannel } from "./postgres-relay.ts";
import { type Server, serverAt } from "./postgres-server.ts";
import { textSearchIndex } from "./postgres-terms.ts";
import { LAST_COMMITS, LOCKS, retried, transact } from "./postgres-transaction.ts";
import { openVectorIndex } from "./postgres-vectors.ts";
import type { Run, Statement } from "./runner.ts";

const CONNECTIONS = { writing: 6, reading: 4, urgent: 1, queue: 3 };

async function install(sessions: Sessions, server: Server): Promise<void> {
  await sessions.use(async ({ db, script }) => {
    const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
    const encoding = rows[0]?.server_encoding;
    if (encoding !== "UTF8")
      throw new ReeveError("invalid", `${server.label} has the encoding ${encoding}. Reeve needs one made with UTF8.`);
    await script(`select pg_advisory_lock(${LOCKS.setup}, 0)`);
    const pool = createPool(server, CONNECTIONS.queue);
    try {
      await script(`create schema if not exists reeve; ${LAST_COMMITS}; ${LEASE_CLOCKS}; ${RESTART_ALLOWANCE}`);
      await script(relayChannel());
      await installQueue(pool);
    } finally {
      await pool.end();
      await script(`select pg_advisory_unlock(${LOCKS.setup}, 0)`);
    }
  });
}

async function hasTable(db: Database, name: string): Promise<boolean> {
  const found = await sql`select 1 from pg_tables where schemaname = 'reeve' and tablename = ${name}`.execute(db);
  return found.rows.length > 0;
}

/**
 * Alike reads in one turn of the event loop are one query, and are answered in the order asked. Parallel calls all
 * read the same policies, so they reach the inbox in the plan's order. It is sent after the last, so none is stale.
 */
function shared(run: Run): Run {
  const unsent = new Map<string, Promise<QueryResult<unknown>>>();
  return async <Row>(statement: Statement): Promise<QueryResult<Row>> => {
    const key = statement.sql + JSON.stringify(statement.parameters);
    const send = (): Promise<QueryResult<unknown>> => {
      unsent.delete(key);
      return run(statement);
    };
    const answer = unsent.get(key) ?? setImmediate().then(send);
    unsent.set(key, answer);
    const result = (await answer) as QueryResult<Row>;
    return { ...result, rows: [...result.rows] };
  };
}

/** Reeve's tables are in the schema `reeve`, and Graphile Worker's in `reeve_queue`. Nothing connects until first use. */
export function openPostgres(url: string): Dialect {
  const server = serverAt(url);
  const open = (max: number): Sessions => allowingForRestarts(openSessions(server, max));
  const writing = open(CONNECTIONS.writing);
  const reading = open(CONNECTIONS.reading);
  // Heartbeats have a connection to themselves: after an outage, all the others have long queues.
  const urgent = open(CONNECTIONS.urgent);
  const relay = openRelay(server, reading);
  let lastFailure: ReeveError | undefined;
  const noteFailure = (error: unknown): never => {
    if (error instanceof ReeveError && error.code === "failed") lastFailure = error;
    throw error;
  };
  const reader = kyselyOver(
    shared(<Row>(statement: Statement) =>
      retried(() => reading.use(({ run }) => run<Row>(statement))).catch(noteFailure),
    ),
  );
  const { runs, timers } = openQueues({
    db: reader,
    openPool: () => createPool(server, CONNECTIONS.queue),
    noteUp: () => noteDatabaseUp(reader),
    tidy: () => sql`delete from last_commits where at < now() - interval '1 day'`.execute(reader),
  });

  return {
    reader,
    async transaction(work, options) {
      await relay.flush(options.only);
      return transact(options.urgent ? urgent : writing, server, work, options).catch(noteFailure);
    },
    sharing: { relay, timers, openVectorIndex: () => openVectorIndex(reader) },
    lastFailure: () => lastFailure,
    appendRecords,
    concurrent: true,
    bytesType: "bytea",
    withCounter: (table, column) => table.addColumn(column, "bigserial", (counter) => counter.primaryKey()),
    termIndex: textSearchIndex,
    hasTable,
    install: () => install(writing, server),
    offerRun,
    timerJobs: { offer: offerTimer, withdraw: withdrawTimer },
    queue: runs,
    close: async () => void (await Promise.all([relay.close(), writing.close(), reading.close(), urgent.close()])),
  };
}
