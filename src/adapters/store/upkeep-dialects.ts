import { type RawBuilder, sql } from "kysely";
import type { Usage } from "../../domain/budget.ts";
import type { Cell } from "../../domain/ports/operations-store.ts";
import type { Database } from "./dialect.ts";

export interface TableShape {
  name: string;
  hasBytes: boolean;
}

type Row = Record<string, Cell>;

/** What differs between databases for backups, retention and metrics. */
export interface Upkeep {
  /** From the database's own catalogue, so that none can be forgotten. It leaves out what only this dialect has. */
  tables(db: Database): Promise<TableShape[]>;
  /** A whole table, in the order of its counter if it has one. It needs a transaction. */
  pages(db: Database, table: string, size: number): AsyncIterable<Row[]>;
  counters(db: Database): Promise<Record<string, number>>;
  raiseCounter(db: Database, table: string, last: number): Promise<void>;
  /** Waits for other writers of these tables, and keeps them out until the commit. */
  exclude(db: Database, tables: readonly string[]): Promise<void>;
  /** Lets this transaction pause between statements. */
  allowPauses(db: Database): Promise<void>;
  /** A figure from a run's summary. */
  usage(field: keyof Usage): RawBuilder<number>;
}

const rowsOf = async <T>(db: Database, query: RawBuilder<T>): Promise<T[]> => (await query.execute(db)).rows;

// A transaction that writes already has the whole file to itself, for as long as it likes.
const alreadySo = (): Promise<void> => Promise.resolve();

export const sqliteUpkeep: Upkeep = {
  async tables(db) {
    const found = sql<{ name: string; bytes: number }>`
      select name, (select count(*) from pragma_table_info(list.name) where lower(type) = 'blob') as bytes
      from pragma_table_list as list
      where schema = 'main' and type = 'table' and substr(name, 1, 7) <> 'sqlite_' order by name`;
    return (await rowsOf(db, found)).map(({ name, bytes }) => ({ name, hasBytes: bytes > 0 }));
  },

  async *pages(db, table, size) {
    for (let after: Cell | undefined = 0; after !== undefined; ) {
      const page: Row[] = await rowsOf(
        db,
        sql<Row>`select rowid as _place, * from ${sql.id(table)} where rowid > ${after} order by rowid limit ${size}`,
      );
      if (page.length > 0) yield page.map(({ _place, ...row }) => row);
      after = page[size - 1]?._place;
    }
  },

  async counters(db) {
    const rows = await rowsOf(db, sql<{ name: string; seq: number }>`select name, seq from sqlite_sequence`);
    return Object.fromEntries(rows.map(({ name, seq }) => [name, seq]));
  },

  async raiseCounter(db, table, last) {
    const highest = BigInt(Math.max(last, (await sqliteUpkeep.counters(db))[table] ?? 0));
    await sql`delete from sqlite_sequence where name = ${table}`.execute(db);
    await sql`insert into sqlite_sequence values (${table}, ${highest})`.execute(db);
  },

  exclude: alreadySo,
  allowPauses: alreadySo,
  usage: (field) => sql`json_extract(summary, ${sql.lit(`$.usage.${field}`)})`,
};

const COUNTERS = sql`(
  select table_name::text as owner, column_name::text as counted,
    pg_get_serial_sequence(quote_ident(table_name), column_name)::regclass as counter
  from information_schema.columns where table_schema = 'reeve' and column_default like 'nextval(%') as counters`;

export const postgresUpkeep: Upkeep = {
  tables: (db) =>
    rowsOf(
      db,
      sql<TableShape>`
        select table_name::text as name, bool_or(data_type = 'bytea') as "hasBytes"
        from information_schema.columns join information_schema.tables using (table_schema, table_name)
        where table_schema = 'reeve' and table_type = 'BASE TABLE'
          and table_name not in ('search_terms', 'search_embeddings', 'last_commits', 'uptime', 'relay_channel')
        group by table_name order by table_name`,
    ),

  async *pages(db, table, size) {
    const [first] = await rowsOf(db, sql<{ counted: string }>`select counted from ${COUNTERS} where owner = ${table}`);
    const order = first ? sql`order by ${sql.id(first.counted)}` : sql``;
    await sql`declare page no scroll cursor for select * from ${sql.id(table)} ${order}`.execute(db);
    for (let full = true; full; ) {
      const page = await rowsOf(db, sql<Row>`fetch ${sql.lit(size)} from page`);
      if (page.length > 0) yield page;
      full = page.length === size;
    }
    await sql`close page`.execute(db);
  },

  async counters(db) {
    const found = sql<{ owner: string; last: number | null }>`
      select owner, pg_sequence_last_value(counter) as last from ${COUNTERS}`;
    return Object.fromEntries((await rowsOf(db, found)).flatMap(({ owner, last }) => (last ? [[owner, last]] : [])));
  },

  async raiseCounter(db, table, last) {
    await sql`select setval(counter, greatest(${last}, pg_sequence_last_value(counter), 1))
      from ${COUNTERS} where owner = ${table}`.execute(db);
  },

  async exclude(db, tables) {
    await sql`lock table ${sql.join(tables.map((table) => sql.id(table)))} in exclusive mode`.execute(db);
  },

  async allowPauses(db) {
    await sql`set local idle_in_transaction_session_timeout = '10min'`.execute(db);
  },

  // Not parsed as JSON, which Postgres refuses when a task's text holds an escaped NUL.
  usage: (field) => sql`substring(summary from ${sql.lit(`"${field}":([-+.e0-9]+)`)})::float8`,
};
