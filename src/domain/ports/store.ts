import type { ReeveError } from "../errors.ts";
import type { Signal } from "../events.ts";
import type { RunStatus } from "../execution-control.ts";
import type { Histogram } from "../histogram.ts";
import type { InboxEntry, InboxStatus } from "../inbox.ts";
import type { Priority } from "../items.ts";
import type { ExecutionJob } from "../queue.ts";
import type { Trust } from "../trust.ts";
import type { PlanSummary, RunSummary } from "../views.ts";
import type { AgentReads, AgentStore } from "./agents-store.ts";
import type { AuditReads, AuditStore } from "./audit-store.ts";
import type { AutomationReads, AutomationStore } from "./automations-store.ts";
import type { BehaviorReads, BehaviorStore } from "./behaviors-store.ts";
import type { ChatReads, ChatStore } from "./chat-store.ts";
import type { IdentityReads, IdentityStore } from "./identity-store.ts";
import type { ItemReads, ItemStore } from "./items-store.ts";
import type { MemoryReads, MemoryStore } from "./memory-store.ts";
import type { OperationsReads, OperationsStore, Snapshot } from "./operations-store.ts";
import type { PolicyReads, PolicyStore } from "./policies-store.ts";
import type { RequestReads, RequestStore } from "./requests-store.ts";
import type { SearchReads, SearchStore } from "./search-store.ts";
import type { Sharing } from "./shared-store.ts";
import type { TimerReads, TimerStore } from "./timers-store.ts";
import type { ToolReads, ToolStore } from "./tools-store.ts";
import type { WebhookReads, WebhookStore } from "./webhooks-store.ts";

export interface Scope {
  orgId: string;
  projectId: string;
}

/** The end of a stream. `epoch` goes up each time a process takes the stream over. */
export interface StreamHead {
  stream: string;
  seq: number;
  hash: string;
  epoch: number;
}

export interface JournalRecord {
  seq: number;
  at: number;
  type: string;
  trust: Trust;
  /** JSON text. The hash is over these very bytes. */
  body: string;
  /** The event's large content, which `body` leaves out. */
  blob?: { hash: string; bytes: Uint8Array };
  hash: string;
}

/**
 * Records that are taken only if the stream is still at `from`. That is the fence: a process that was taken over has
 * an old epoch, and one that missed a commit has an old sequence. The hash tells apart two histories of one length,
 * when a server's crash has lost commits that were not flushed.
 */
export interface Append {
  from: StreamHead;
  records: readonly JournalRecord[];
}

/** What a process must have to drive a run. */
export interface RunNeeds {
  tools: string[];
  models: string[];
  /** Set for a run that only a worker drives, within its limits. */
  worker?: { projectId: string };
}

export interface RunRow {
  summary: RunSummary;
  needs: RunNeeds;
  /** Whether it has work to do or signals to read. A run that waits for a person has neither. */
  runnable: boolean;
  /** By this machine's clock, whichever machine holds it. Zero if none does. */
  leaseUntil: number;
}

export interface NewRun {
  summary: RunSummary;
  needs: RunNeeds;
  priority: Priority;
  idempotency?: { key: string; fingerprint: string };
}

export interface Lease {
  owner: string;
  until: number;
}

export interface StoredSignal {
  id: number;
  runId: string;
  signal: Signal;
}

export interface ListQuery<Status> {
  orgId: string;
  /** Unset, every project. */
  projectIds?: readonly string[];
  status?: Status;
  after?: string;
  limit: number;
}

export interface RunReads {
  head(stream: string): Promise<StreamHead | undefined>;
  heads(streams: readonly string[]): Promise<{ stream: string; seq: number }[]>;
  records(stream: string, afterSeq: number, limit: number): Promise<JournalRecord[]>;
  blob(hash: string): Promise<Uint8Array | undefined>;
  run(id: string): Promise<RunRow | undefined>;
  runs(query: ListQuery<RunStatus>): Promise<RunSummary[]>;
  runByKey(orgId: string, key: string): Promise<{ id: string; fingerprint: string } | undefined>;
  activeRunOn(scope: Scope, workItemId: string): Promise<string | undefined>;
  /** Runnable runs whose lease has run out, the most urgent and then the oldest first. */
  unattendedRuns(now: number): Promise<{ id: string; needs: RunNeeds }[]>;
  job(runId: string): Promise<ExecutionJob | undefined>;
  jobs(query: ListQuery<never>): Promise<ExecutionJob[]>;
  signalsFor(runId: string): Promise<StoredSignal[]>;
  /** The signals of every run that `owner` holds. */
  signalsHeldBy(owner: string): Promise<StoredSignal[]>;
  plans(query: ListQuery<PlanSummary["status"]>): Promise<PlanSummary[]>;
  inboxEntry(id: string): Promise<InboxEntry | undefined>;
  /** Oldest first. `after` may name an entry that has since been closed. */
  openInbox(
    orgId: string,
    runId?: string,
    page?: { projectIds?: readonly string[]; after?: string; limit: number },
  ): Promise<InboxEntry[]>;
}

export interface RunWrites {
  /** Runs `work` so that, if it throws, only its own writes are undone. */
  isolate<T>(work: () => Promise<T>): Promise<T>;
  createStream(head: StreamHead, scope: Scope): Promise<void>;
  /** Each is for another stream. Says of each whether it was taken. */
  append(appends: readonly Append[]): Promise<boolean[]>;
  putBlob(hash: string, bytes: Uint8Array): Promise<void>;

  /** With no lease, it is there for any process to take. */
  createRun(run: NewRun, lease: Lease | undefined): Promise<void>;
  addJob(job: ExecutionJob): Promise<void>;
  removeJob(runId: string): Promise<void>;
  updateRun(summary: RunSummary): Promise<void>;
  /** Takes a run whose lease has run out and raises its epoch. `crashed` says that the last owner never let go. */
  claimRun(id: string, lease: Lease, now: number): Promise<{ crashed: boolean } | undefined>;
  /** Returns the runs among `ids` that the owner still holds. */
  renewLeases(ids: readonly string[], lease: Lease): Promise<string[]>;
  /** The run stays runnable if it has `moreToDo`, or a signal that has not been read. Only a signal wakes it before `wakeAt`. */
  releaseRun(id: string, moreToDo: boolean, wakeAt?: number): Promise<void>;
  addSignal(runId: string, signal: Signal): Promise<void>;
  removeSignals(ids: readonly number[]): Promise<void>;

  savePlan(summary: PlanSummary): Promise<void>;
  addInboxEntry(entry: InboxEntry): Promise<void>;
  /** Says whether the entry was still open. */
  closeInboxEntry(id: string, status: Exclude<InboxStatus, "open">): Promise<boolean>;
}

export interface StoreReads extends RunReads {
  audit: AuditReads;
  tools: ToolReads;
  policies: PolicyReads;
  search: SearchReads;
  memory: MemoryReads;
  behaviors: BehaviorReads;
  agents: AgentReads;
  items: ItemReads;
  chat: ChatReads;
  requests: RequestReads;
  identity: IdentityReads;
  automations: AutomationReads;
  webhooks: WebhookReads;
  timers: TimerReads;
  operations: OperationsReads;
}

export interface Transaction extends RunReads, RunWrites {
  audit: AuditStore;
  tools: ToolStore;
  policies: PolicyStore;
  search: SearchStore;
  memory: MemoryStore;
  behaviors: BehaviorStore;
  agents: AgentStore;
  items: ItemStore;
  chat: ChatStore;
  requests: RequestStore;
  identity: IdentityStore;
  automations: AutomationStore;
  webhooks: WebhookStore;
  timers: TimerStore;
  operations: OperationsStore;
}

export interface CommitOptions {
  /** With it, the writes are on disk when the commit resolves. Without, they survive a killed process. */
  flush: boolean;
  /**
   * Unset, the work takes its turn with all other such work, so it may read, check and write. Work that is safe
   * beside any other names the one thing that it touches, such as a run, and waits only for work on that.
   */
  only?: string;
  /** For work that waits for no lock, and must not queue behind work that does. */
  urgent?: boolean;
  /** For work that is one `append` with no blob. Its fence makes it safe without a lock, and safe to send twice. */
  appendOnly?: boolean;
}

/** A process that takes up runs, as the queue sees it. */
export interface RunTaker {
  accepts(needs: RunNeeds): boolean;
  /**
   * Resolves false if the run should be offered again. A lease that ran out after `lapsedBy` did so while this process
   * was cut off from the store, so its holder may only have been cut off too.
   */
  take(runId: string, needs: RunNeeds, lapsedBy: number): Promise<boolean>;
  report(error: unknown): void;
}

/** Delivers each run that has work and no holder, the most urgent and then the oldest first. */
export interface RunQueue {
  /** `nudge` says that the taker may now accept what it did not. */
  serve(taker: RunTaker): { nudge(): void; stop(): Promise<void> };
}

export interface Store {
  readonly read: StoreReads;
  /** Whether it is a server, on which transactions can run side by side. */
  readonly concurrent: boolean;
  /** Without one, workers sweep `unattendedRuns`. */
  readonly queue?: RunQueue;
  readonly sharing?: Sharing;
  /** The latest error that was the database's own fault. Each is a new object. */
  lastFailure(): ReeveError | undefined;
  /** `work` may be run again after it has been rolled back, so it must change nothing but the store. */
  transaction<T>(work: (tx: Transaction) => Promise<T>, options: CommitOptions): Promise<T>;
  readonly commitTimes: Histogram;
  snapshot<T>(work: (snapshot: Snapshot) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}
