import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { type QueryResult, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from "kysely";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Database, Dialect } from "./dialect.ts";
import { databaseOver, type Statement } from "./runner.ts";
import { appendRecords } from "./sqlite-append.ts";
import { allowForHold, BUSY_TIMEOUT_MS, whenUnlocked } from "./sqlite-lock.ts";
import { fts5Index } from "./sqlite-terms.ts";

/** For the brief locks of opening and reading. */
const BRIEF_TIMEOUT_MS = 2000;
const OPEN_TIMEOUT_MS = 10_000;
const MAX_CACHED_STATEMENTS = 500;
const MAX_IDLE_LOG_BYTES = 8 * 1024 * 1024;

/** Version 13 ships its binaries but needs Node-API 10; version 12 covers Node 20. */
function loadSqlite(): typeof Sqlite {
  return createRequire(import.meta.url)(
    Number(process.versions.napi) >= 10 ? "better-sqlite3" : "better-sqlite3-node20",
  );
}

function explained(error: unknown, file: string): unknown {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  if (!/^SQLITE_(FULL|IOERR|BUSY|LOCKED|CANTOPEN|READONLY|NOTADB|CORRUPT|NOMEM|PROTOCOL)/.test(code)) return error;
  return new ReeveError("failed", `The database ${file} cannot be used: ${messageOf(error)}.`, { cause: error });
}

function connect(file: string): Sqlite.Database {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // SQLite gives its side files the mode of this one. Closing it once SQLite has it open would drop this process's
    // locks on it, and another program would then think itself the last user and delete the log.
    if (!existsSync(file)) closeSync(openSync(file, "a", 0o600));
  } catch (cause) {
    throw new ReeveError(
      "invalid",
      `Reeve's data folder ${dirname(file)} cannot be used (${messageOf(cause)}). Set REEVE_HOME.`,
    );
  }
  try {
    const connection = new (loadSqlite())(file, { timeout: BRIEF_TIMEOUT_MS });
    for (const name of ["reeve_now", "reeve_lease_cutoff"]) connection.function(name, () => BigInt(Date.now()));
    // Switching a new file to WAL does not wait for another process that is doing the same.
    for (const deadline = Date.now() + OPEN_TIMEOUT_MS; ; ) {
      try {
        connection.pragma("journal_mode = WAL");
        return connection;
      } catch (error) {
        if (!messageOf(error).includes("locked") || Date.now() > deadline) throw error;
      }
    }
  } catch (error) {
    const known = explained(error, file);
    if (known instanceof ReeveError) throw known;
    const fix = "Reinstall Reeve with install scripts allowed, or use Node 22 or later.";
    throw new ReeveError(
      "failed",
      `SQLite could not be loaded on Node ${process.version}: ${messageOf(error).split("\n")[0]}. ${fix}`,
    );
  }
}

type RunNow = <Row>(query: Statement) => QueryResult<Row>;

/** Kysely's own SQLite driver prepares each statement anew; this keeps them. */
function statementRunner(connection: Sqlite.Database, file: string, note: (failure: ReeveError) => void): RunNow {
  const statements = new Map<string, Sqlite.Statement>();
  return <Row>({ sql: text, parameters }: Statement): QueryResult<Row> => {
    if (!connection.open) throw new ReeveError("failed", "This Reeve instance has been closed.");
    try {
      const statement = statements.get(text) ?? connection.prepare(text);
      if (statements.size < MAX_CACHED_STATEMENTS) statements.set(text, statement);
      if (statement.reader) return { rows: statement.all(parameters) as Row[] };
      return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    } catch (error) {
      const known = explained(error, file);
      if (known instanceof ReeveError) note(known);
      throw known;
    }
  };
}

function kyselyOver(run: RunNow): Database {
  return databaseOver(async (statement) => run(statement), {
    createAdapter: () => new SqliteAdapter(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  });
}

export function openSqlite(file: string): Dialect {
  const writing = connect(file);
  const reading = connect(file);
  // What is forgotten is overwritten, not left in the file's free space.
  writing.pragma("secure_delete = ON");
  // A flush that makes the log longer takes twice the time of one that writes over it, so the log is kept short.
  writing.pragma("wal_autocheckpoint = 250");
  writing.pragma(`journal_size_limit = ${MAX_IDLE_LOG_BYTES}`);
  // On macOS a plain sync stops at the drive's cache, which a power cut empties.
  writing.pragma("fullfsync = ON");
  let lastFailure: ReeveError | undefined;
  const note = (failure: ReeveError): void => {
    lastFailure = failure;
  };
  writing.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
  const write = statementRunner(writing, file, note);
  const exec = (text: string): unknown => write({ sql: text, parameters: [] });
  // Some errors, a full disk among them, end the transaction. A later statement would then commit on its own.
  const writer = kyselyOver((query) => {
    if (writing.open && !writing.inTransaction)
      throw new ReeveError("failed", `A write to the database ${file} was rolled back.`);
    return write(query);
  });
  let flushing: boolean | undefined;
  let last: Promise<unknown> = Promise.resolve();

  async function transaction<T>(work: (db: Database) => Promise<T>, flush: boolean): Promise<T> {
    // In WAL mode, NORMAL survives a killed process, and FULL also syncs all that came before.
    if (flush !== flushing && writing.open) writing.pragma(`synchronous = ${flush ? "FULL" : "NORMAL"}`);
    flushing = flush;
    await whenUnlocked(file, () => exec("begin immediate"));
    const began = performance.now();
    try {
      const result = await work(writer);
      if (writing.inTransaction) allowForHold(writing, performance.now() - began);
      exec("commit");
      return result;
    } finally {
      if (writing.open && writing.inTransaction) exec("rollback");
    }
  }

  return {
    reader: kyselyOver(statementRunner(reading, file, note)),
    lastFailure: () => lastFailure,

    transaction(work, { flush }) {
      const next = last.then(() => transaction(work, flush));
      last = next.catch(() => {});
      return next;
    },

    appendRecords,
    concurrent: false,
    hasTable: async (db, table) =>
      (await sql`select 1 from sqlite_master where type = 'table' and name = ${table}`.execute(db)).rows.length > 0,
    bytesType: "blob",
    withCounter: (table, column) =>
      table.addColumn(column, "integer", (counter) => counter.primaryKey().autoIncrement()),
    termIndex: fts5Index,

    async close() {
      await last;
      reading.close();
      writing.close();
    },
  };
}
