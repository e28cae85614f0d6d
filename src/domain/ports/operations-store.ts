import type { RunStatus } from "../execution-control.ts";
import type { RunSummary } from "../views.ts";
import type { RunNeeds } from "./store.ts";

// What running an installation needs of its store. All of it spans every org, so it is for the host alone.

export type Cell = string | number | null | Uint8Array;

/** Some rows of one table. */
export interface TableRows {
  table: string;
  columns: string[];
  rows: Cell[][];
}

/** The whole store at one instant. */
export interface Snapshot {
  /** By table, the last number that its counter gave. */
  counters: Record<string, number>;
  rows: AsyncIterable<TableRows>;
}

export interface RunTotals {
  status: RunStatus;
  runs: number;
  turns: number;
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  usd: number;
}

export interface Figures {
  runs: RunTotals[];
  /** Runs that have work and no process. */
  queued: number;
  oldestQueuedAt: number | null;
  inbox: number;
}

export interface MetricReads {
  figures(): Promise<Figures>;
}

export interface BackupReads {
  /** The number of migrations that made the tables. */
  version(): Promise<number>;
  /** The name of a table that has a row, if any has. */
  usedTable(): Promise<string | undefined>;
  /** Runs that have not ended, are held, or have a signal to read. */
  unsettledRuns(): Promise<string[]>;
}

export interface BackupStore extends BackupReads {
  /** Keeps every other writer out until the commit, however long the loading takes. */
  beginLoad(): Promise<void>;
  load(rows: TableRows): Promise<void>;
  endLoad(counters: Snapshot["counters"]): Promise<void>;
}

interface RetentionReads {
  /** In order of id: runs that have ended, are at rest and have not been pruned. */
  restingRuns(createdBefore: number, afterId: string, limit: number): Promise<RunSummary[]>;
  /** Blobs that a pruned run gave up and that are still stored, in order. */
  givenUp(afterHash: string, limit: number): Promise<string[]>;
  wasGivenUp(hash: string): Promise<boolean>;
  /** Blobs that a record names within its content, as a changed file, and that its run has not given up. */
  namedBlobs(): Promise<Set<string>>;
  bytesOf(hashes: readonly string[]): Promise<number>;
}

export interface RetentionStore extends RetentionReads {
  notePruned(run: { id: string; orgId: string }, blobs: readonly string[]): Promise<void>;
  /** Deletes those that no record has as its content, and that nobody has stored again since `putSince`. */
  deleteBlobs(hashes: readonly string[], putSince: number): Promise<{ blobs: number; bytes: number }>;
  forgetPutsBefore(at: number): Promise<void>;
}

export interface QueueReads {
  /** Of each project, the most urgent and then oldest run that waits for a process. The oldest come first. */
  firstOfEachProject(
    now: number,
    except: readonly string[],
  ): Promise<{ id: string; needs: RunNeeds; priority: number }[]>;
}

export interface OperationsReads {
  queue: QueueReads;
  metrics: MetricReads;
  backup: BackupReads;
  retention: RetentionReads;
}

export interface OperationsStore extends OperationsReads {
  backup: BackupStore;
  retention: RetentionStore;
}
