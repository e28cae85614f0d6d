import type { CreateTableBuilder, Kysely } from "kysely";
import type { Sharing } from "../../domain/ports/shared-store.ts";
import type { Append, CommitOptions, RunQueue, Store } from "../../domain/ports/store.ts";
import type { TimerName } from "../../domain/ports/timers-store.ts";
import type { Tables } from "./tables.ts";

export type Database = Kysely<Tables>;

/**
 * All that differs between databases. The store's queries and migrations are written once, against this and two SQL
 * functions: `reeve_now()`, the database's own clock, and `reeve_lease_cutoff()`, up to which leases have run out.
 */
export interface Dialect {
  /** For reads outside a transaction. They never see a write that is not committed. */
  reader: Database;
  transaction<T>(work: (db: Database) => Promise<T>, options: CommitOptions): Promise<T>;
  /** Whether transactions run side by side, and lock rows. */
  concurrent: boolean;
  bytesType: "blob" | "bytea";
  /** Adds a primary key that counts up and never gives a number twice. */
  withCounter<Name extends string>(table: CreateTableBuilder<Name>, column: string): CreateTableBuilder<Name, string>;
  /** Moves each stream's head if its fence holds, and then stores its records, but not their blobs. */
  appendRecords(db: Database, appends: readonly Append[]): Promise<boolean[]>;
  termIndex: TermIndex;
  hasTable(db: Database, name: string): Promise<boolean>;
  /** Makes what the dialect itself needs, before any migration. Many processes may do so at once. */
  install?(): Promise<void>;
  queue?: RunQueue;
  sharing?: Sharing;
  lastFailure: Store["lastFailure"];
  /** Tells the queue of a run, if it has work and no holder. */
  offerRun?(db: Database, id: string): Promise<void>;
  /** Keeps the queue's job for a timer in step with its row. */
  timerJobs?: Record<"offer" | "withdraw", (db: Database, timer: TimerName) => Promise<void>>;
  close(): Promise<void>;
}

/** An inverted index over `search_documents`. Its tokens are letters, digits and underscores, and are matched exactly. */
export interface TermIndex {
  create(db: Database): Promise<void>;
  add(db: Database, position: number, tokens: string): Promise<void>;
  /** Takes the tokens that were added, and leaves no trace of them. */
  remove(db: Database, position: number, tokens: string): Promise<void>;
  /** How many documents have each token, leaving out those that none has. */
  frequencies(db: Database, tokens: readonly string[]): Promise<Map<string, number>>;
  /** The positions of the best matches for any of the tokens. */
  best(db: Database, query: TokenQuery): Promise<number[]>;
}

interface TokenQuery {
  tokens: readonly string[];
  /** Whose documents count, beside those of no project. Unset, every project's. */
  projectIds: readonly string[] | undefined;
  limit: number;
}
