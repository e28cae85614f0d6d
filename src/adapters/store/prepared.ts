import type { Compilable, CompiledQuery, QueryResult } from "kysely";
import type { Database } from "./dialect.ts";

class Slot {
  readonly name: string;
  constructor(name: string) {
    this.name = name;
  }
}

/**
 * A query that Kysely builds once. Building costs more than SQLite takes to run it, which tells on the
 * statements of every step. `build` is given stand-ins, so it may only pass them on as values.
 */
export function prepared<Args extends object, Row>(
  build: (db: Database, args: Args) => Compilable<Row>,
): (db: Database, args: Args) => Promise<QueryResult<Row>> {
  const compiled = new WeakMap<object, CompiledQuery<Row>>();
  const standIns = new Proxy({}, { get: (_, name) => new Slot(String(name)) }) as Args;
  return (db, args) => {
    const query = compiled.get(db) ?? build(db, standIns).compile();
    compiled.set(db, query);
    const parameters = query.parameters.map((value) => (value instanceof Slot ? Reflect.get(args, value.name) : value));
    return db.executeQuery({ ...query, parameters });
  };
}
