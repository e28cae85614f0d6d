import type { Compilable, QueryResult } from "kysely";
import type { Database } from "./dialect.ts";
import { runnerOf, type Statement } from "./runner.ts";

class Slot {
  readonly name: string;
  constructor(name: string) {
    this.name = name;
  }
}

const standIns = new Proxy({}, { get: (_, name) => new Slot(String(name)) });

/**
 * A query that Kysely builds once. Building costs more than SQLite takes to run it, which tells on the
 * statements of every step. `build` is given stand-ins, so it may only pass them on as values.
 */
export function prepared<Args extends object, Row>(
  build: (db: Database, args: Args) => Compilable<Row>,
): (db: Database, args: Args) => Promise<QueryResult<Row>> {
  const compiled = new WeakMap<Database, Statement>();
  return (db, args) => {
    const statement: Statement = compiled.get(db) ?? build(db, standIns as Args).compile();
    compiled.set(db, statement);
    const { sql, parameters: slots, unread } = statement;
    const parameters = slots.map((value) => (value instanceof Slot ? Reflect.get(args, value.name) : value));
    return runnerOf(db)({ sql, parameters, unread });
  };
}

/**
 * The same, for a write in a transaction whose result nobody reads. On a server it is sent without waiting,
 * and if it fails, so does the next statement.
 */
export function preparedWrite<Args extends object>(
  build: (db: Database, args: Args) => Compilable,
): (db: Database, args: Args) => Promise<unknown> {
  return prepared((db, args: Args) => ({ compile: () => ({ ...build(db, args).compile(), unread: true }) }));
}
