import type { Trust } from "../trust.ts";

/** A signature over a stream's id, org, project and head. A stream keeps only its latest. */
export interface HeadSignature {
  seq: number;
  hash: string;
  /** Signed while a process held the run, so that unsigned records may follow. */
  held: boolean;
  publicKey: string;
  signature: string;
}

/** A stream's row and all that must agree with it, read at one instant. */
export interface StreamFacts {
  stream: string;
  orgId: string;
  projectId: string;
  seq: number;
  hash: string;
  /** The highest sequence number among its records. */
  lastSeq: number;
  /** Whether a process holds its run, or died holding it. */
  leased: boolean;
  /** Whether its signature, or the list of runs or plans, files it under another org or project. */
  misfiled: boolean;
  signed: HeadSignature | null;
}

/** A record's columns as they are, with its blob only by hash. */
export interface StoredRecord {
  seq: number;
  at: number;
  type: string;
  trust: Trust;
  body: string;
  blob: string | null;
  hash: string;
}

interface AuditScope {
  orgId: string;
  /** Unset, every project. */
  projectIds?: readonly string[];
}

export interface SeqInStream {
  stream: string;
  seq: number;
}

export interface RecordPlace extends SeqInStream {
  at: number;
}

interface RecordQuery extends AuditScope {
  stream?: string;
  /** A whole type, or the part before its colon. */
  type?: string;
  /** Only types that match one of these LIKE patterns. */
  typePatterns?: readonly string[];
  /** Only refusals, questions to a person and decisions, which are few and have an index. */
  rulings?: boolean;
  /** Only records whose body holds this text. */
  mentions?: string;
  since?: number;
  until?: number;
  before?: RecordPlace;
  limit: number;
}

export interface AuditReads {
  stream(id: string): Promise<StreamFacts | undefined>;
  /** In order of id. It includes a stream that has left the org while its signature or listing has not. */
  streams(scope: AuditScope, afterId: string, limit: number): Promise<StreamFacts[]>;
  /** Streams that have no row, though a signature, a run, a plan or a record names them. */
  missingStreams(scope: AuditScope, limit: number): Promise<string[]>;
  records(stream: string, afterSeq: number, lastSeq: number, limit: number): Promise<StoredRecord[]>;
  /** A record's stored hash, and the org that its stream is in. */
  recordAt(stream: string, seq: number): Promise<{ hash: string; orgId: string } | undefined>;
  /** `recordAt` for many places, in few queries. */
  recordsAt(places: readonly SeqInStream[]): Promise<({ hash: string; orgId: string } | undefined)[]>;
  /** Each stream's records up to `seq`, in few queries. They are all held at once, so it is for short streams. */
  recordsUpTo(ends: readonly SeqInStream[]): Promise<StoredRecord[][]>;
  /** The record of a run's pruning, if it has been pruned. */
  pruning(stream: string): Promise<StoredRecord | undefined>;
  /** Newest first. */
  search(query: RecordQuery): Promise<(StoredRecord & { stream: string; projectId: string })[]>;
  signingKeys(): Promise<string[]>;
}

export interface AuditStore extends AuditReads {
  saveSignature(stream: Pick<StreamFacts, "stream" | "orgId" | "projectId">, signed: HeadSignature): Promise<void>;
}
