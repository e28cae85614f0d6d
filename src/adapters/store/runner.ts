import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  DummyDriver,
  Kysely,
  type QueryResult,
} from "kysely";
import { present } from "../../domain/errors.ts";
import type { Database } from "./dialect.ts";
import type { Tables } from "./tables.ts";

/** With `unread`, see `preparedWrite`. */
export type Statement = Pick<CompiledQuery, "sql" | "parameters"> & { unread?: boolean };
export type Run = <Row>(statement: Statement) => Promise<QueryResult<Row>>;

const runners = new WeakMap<Database, Run>();

/** Kysely builds the statements, and `run` sends them, on a connection that the dialect manages itself. */
export function databaseOver(run: Run, language: Omit<Dialect, "createDriver">): Database {
  const connection: DatabaseConnection = {
    executeQuery: run,
    async *streamQuery(query) {
      yield await run(query);
    },
  };
  const createDriver = (): DummyDriver =>
    Object.assign(new DummyDriver(), { acquireConnection: async () => connection });
  const db = new Kysely<Tables>({ dialect: { ...language, createDriver } });
  runners.set(db, run);
  return db;
}

export function runnerOf(db: Database): Run {
  return present(runners.get(db), "the database's connection");
}
