import type { CreateTableBuilder, Kysely } from "kysely";
import type { Tables } from "./tables.ts";

export type Database = Kysely<Tables>;

/** All that differs between databases. The store's queries and migrations are written once, against this. */
export interface Dialect {
  /** For reads outside a transaction. They never see a write that is not committed. */
  reader: Database;
  transaction<T>(work: (db: Database) => Promise<T>, options: { flush: boolean }): Promise<T>;
  bytesType: "blob" | "bytea";
  /** Adds a primary key that counts up and never gives a number twice. */
  withCounter<Name extends string>(table: CreateTableBuilder<Name>, column: string): CreateTableBuilder<Name, string>;
  createTextIndex(db: Database, table: "memories"): Promise<void>;
  /** The project's best matches for any of the words, as their `entry` column. */
  searchText(db: Database, table: "memories", query: TextQuery): Promise<string[]>;
  close(): Promise<void>;
}

export interface TextQuery {
  orgId: string;
  projectId: string;
  words: string[];
  limit: number;
}
