import { present, ReeveError } from "../domain/errors.ts";
import type { Recorded, RunEvent } from "../domain/events.ts";
import { sha256 } from "../domain/json.ts";
import type { JournalRecord, Scope, StoreReads, StreamHead, Transaction } from "../domain/ports/store.ts";
import { PRUNED_TYPES, type PruneEvent } from "../domain/pruning.ts";
import type { RunState } from "../domain/run-state.ts";
import type { Label, Trust } from "../domain/trust.ts";
import { evolve, initialState } from "./evolve/index.ts";

/** What the journal needs of an event, in a run's stream or any other. */
export interface JournalEvent {
  type: string;
  trust?: Trust;
  label?: Label;
  content?: unknown;
}

export interface Stamped<Event> {
  at: number;
  event: Event;
}

const MAX_INLINE_CHARS = 4096;
const PAGE_RECORDS = 5000;

export function emptyHead(stream: string): StreamHead {
  return { stream, seq: 0, hash: "", epoch: 1 };
}

/** Each hash covers the one before, the record's place, and its stored bytes. */
export function hashOf(stream: string, previous: string, record: Omit<JournalRecord, "hash">): string {
  return chainHash(stream, previous, record, record.blob?.hash ?? null);
}

/** The same, for a record whose blob is known only by its hash. */
export function chainHash(
  stream: string,
  previous: string,
  { seq, at, type, trust, body }: Omit<JournalRecord, "hash" | "blob">,
  blob: string | null,
): string {
  return sha256(`${previous}\n${stream}\n${seq}\n${at}\n${type}\n${trust}\n${blob ?? ""}\n${body}`);
}

/** The event that `seal` stored as this type, body and blob. */
export function eventOf<Event>({ type, body }: Pick<JournalRecord, "type" | "body">, blob?: Uint8Array): Event {
  const event = { type, ...JSON.parse(body) };
  if (blob) event.content = JSON.parse(Buffer.from(blob).toString());
  return event;
}

/** What stands in for the content that a run has given up, by sequence number. */
export async function outlinesOf(reads: StoreReads, stream: string): Promise<PruneEvent["content"]> {
  const record = await reads.audit.pruning(stream);
  if (!record) return {};
  return eventOf<PruneEvent>(record, record.blob === null ? undefined : await reads.blob(record.blob)).content ?? {};
}

/** Turns events into the records that follow `from`. */
export function seal(
  from: StreamHead,
  events: readonly Stamped<JournalEvent>[],
): { records: JournalRecord[]; head: StreamHead } {
  let { seq, hash } = from;
  const records = events.map(({ at, event }): JournalRecord => {
    const { type, ...fields } = event;
    let body = JSON.stringify(fields);
    let blob: JournalRecord["blob"];
    if (body.length > MAX_INLINE_CHARS && fields.content !== undefined) {
      const bytes = Buffer.from(JSON.stringify(fields.content));
      blob = { hash: sha256(bytes), bytes };
      body = JSON.stringify({ ...fields, content: undefined });
    }
    const record = { seq: ++seq, at, type, trust: event.trust ?? event.label?.trust ?? "system", body, blob, hash };
    hash = hashOf(from.stream, hash, record);
    record.hash = hash;
    return record;
  });
  return { records, head: { ...from, seq, hash } };
}

/** Appends to a stream that no driver holds, making it if it is new. */
export async function appendTo(
  tx: Transaction,
  stream: string,
  scope: Scope,
  events: readonly Stamped<JournalEvent>[],
): Promise<StreamHead> {
  const existing = await tx.head(stream);
  const from = existing ?? emptyHead(stream);
  if (!existing) await tx.createStream(from, scope);
  const { records, head } = seal(from, events);
  const [taken] = await tx.append([{ from, records }]);
  if (!taken) throw new ReeveError("conflict", `${stream} was changed by someone else. Try again.`);
  return head;
}

/** A stream's events after a sequence number, a page at a time. The caller names the stream's event type. */
export async function* readStream<Event>(
  reads: StoreReads,
  stream: string,
  afterSeq = 0,
  wanted = PAGE_RECORDS,
): AsyncGenerator<Recorded<Event>[]> {
  let outlines: PruneEvent["content"] | undefined;
  const size = Math.min(wanted, PAGE_RECORDS);
  for (let cursor = afterSeq; ; cursor += size) {
    const records = await reads.records(stream, cursor, size);
    const page = records.map((record) => ({
      seq: record.seq,
      at: record.at,
      event: eventOf<Event & JournalEvent>(record, record.blob?.bytes),
    }));
    for (const { seq, event } of page) {
      if (event.content !== undefined || !PRUNED_TYPES.includes(event.type)) continue;
      outlines ??= await outlinesOf(reads, stream);
      if (seq in outlines) event.content = outlines[seq];
    }
    yield page;
    if (records.length < size) return;
  }
}

/** Recovery is this fold, and nothing more. */
export async function loadRun(reads: StoreReads, id: string): Promise<RunState> {
  let run: RunState | undefined;
  for await (const page of readStream<RunEvent | PruneEvent>(reads, id)) {
    for (const { event, at } of page) {
      if (event.type === "run:prune") present(run, "the run's first event").pruned = true;
      else if (run) evolve(run, event, at);
      else if (event.type === "run:create") run = initialState(id, event, at);
    }
  }
  if (!run) throw new ReeveError("not_found", `There is no run "${id}".`);
  return run;
}
