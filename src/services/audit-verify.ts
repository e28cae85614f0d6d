import { canSee } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import type { EventOf } from "../domain/events.ts";
import { sha256 } from "../domain/json.ts";
import type { StoredRecord, StreamFacts } from "../domain/ports/audit-store.ts";
import { eventOf } from "../engine/journal.ts";
import { type Keyring, keyringOf, requireKey } from "../engine/signed-heads.ts";
import { type AuditFault, ChainCheck } from "./audit-chain.ts";
import type { Context } from "./context.ts";

export interface AuditReport {
  ok: boolean;
  streams: number;
  records: number;
  /** How many runs have a signed record of their pruning. Unset if none has. */
  pruned?: number;
  /** The first fault of each stream that has one, for at most 1,000 streams. */
  faults: AuditFault[];
  /** The chained but unsigned ends of runs that a process is driving, or died driving. */
  unsigned: { stream: string; fromSeq: number; records: number }[];
}

const PAGE = 1000;
const MAX_REPORTED = 1000;

async function visibleStream({ store, principal }: Context, id: string): Promise<StreamFacts | undefined> {
  const facts = await store.read.audit.stream(id);
  return facts && canSee(principal, facts) ? facts : undefined;
}

export async function requireStream(context: Context, id: string): Promise<StreamFacts> {
  const facts = await visibleStream(context, id);
  if (!facts) throw new ReeveError("not_found", `The audit log has no stream "${id}".`);
  return facts;
}

/** The one stream that is named, or all that the caller may see. */
export async function* streamsOf(context: Context, only?: string): AsyncGenerator<StreamFacts> {
  if (only !== undefined) {
    yield await requireStream(context, only);
    return;
  }
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: StreamFacts[] = await context.store.read.audit.streams(context.principal, after, PAGE);
    yield* page;
    after = page[PAGE - 1]?.stream;
  }
}

/** Up to the last record that there was when `facts` were read, so that a live run does not look damaged. */
export async function* recordsOf({ store }: Context, { stream, lastSeq }: StreamFacts): AsyncGenerator<StoredRecord[]> {
  for (let after: number | undefined = Number.MIN_SAFE_INTEGER; after !== undefined; ) {
    const page: StoredRecord[] = await store.read.audit.records(stream, after, lastSeq, PAGE);
    yield page;
    after = page[PAGE - 1]?.seq;
  }
}

export function namesFiles(type: string): boolean {
  return type === "changes:record" || type === "output:begin";
}

/** A run's changed files are blobs too, which its records name by hash. */
async function checkFiles(
  { store }: Context,
  chain: ChainCheck,
  record: StoredRecord,
  blob?: Uint8Array,
): Promise<void> {
  const { content } = eventOf<EventOf<"changes:record" | "output:begin">>(record, blob);
  for (const { path, before, after } of Array.isArray(content) ? content : (content?.files ?? [])) {
    for (const hash of [before, after].flatMap((version) => version?.blob ?? [])) {
      const bytes = await store.read.blob(hash);
      if (bytes ? sha256(bytes) !== hash : !chain.wasPruned(hash))
        chain.fail("changed", record.seq, `the stored copy of ${path} is ${bytes ? "changed" : "missing"}`);
    }
  }
}

/** `seen` is given the very bytes that are checked. */
export async function checkStream(
  context: Context,
  keyring: Keyring,
  facts: StreamFacts,
  seen: (record: StoredRecord, blob?: Uint8Array) => void,
): Promise<AuditFault | undefined> {
  const chain = new ChainCheck(facts);
  const withFiles: [StoredRecord, Uint8Array | undefined][] = [];
  for await (const page of recordsOf(context, facts)) {
    for (const record of page) {
      const blob = record.blob === null ? undefined : await context.store.read.blob(record.blob);
      chain.add(record, blob);
      seen(record, blob);
      if (namesFiles(record.type)) withFiles.push([record, blob]);
    }
  }
  if (!chain.finish(keyring)) for (const [record, blob] of withFiles) await checkFiles(context, chain, record, blob);
  return chain.fault;
}

/** What the database once held and no longer does. This is how a whole stream that was removed or put back shows. */
export async function* lostAnchors(context: Context, only?: readonly string[]): AsyncGenerator<AuditFault> {
  const { signer, store, principal } = context;
  for await (const anchors of signer.anchors()) {
    for (const anchor of anchors) {
      const { stream, seq } = anchor;
      if (!canSee(principal, anchor) || (only && !only.includes(stream))) continue;
      const found = await store.read.audit.recordAt(stream, seq);
      const noted = `${signer.anchorFile} notes`;
      if (!found)
        yield {
          stream,
          seq,
          kind: "missing",
          message: `${noted} this record, but it is gone: the stream was removed or put back to an earlier state`,
        };
      else if (found.hash !== anchor.hash)
        yield { stream, seq, kind: "rewritten", message: `${noted} another hash: the stream was rewritten` };
      else if (found.orgId !== anchor.orgId)
        yield { stream, seq: null, kind: "moved", message: "it was moved to another org" };
    }
  }
}

export async function verifyLog(context: Context, only?: string): Promise<AuditReport> {
  const keyring = keyringOf(context, await requireKey(context));
  const report: Omit<AuditReport, "ok" | "faults"> = { streams: 0, records: 0, unsigned: [] };
  const faults = new Map<string, AuditFault>();
  const found = (fault: AuditFault): void => {
    if (faults.size < MAX_REPORTED && !faults.has(fault.stream)) faults.set(fault.stream, fault);
  };

  for (const stream of await context.store.read.audit.missingStreams(context.principal, MAX_REPORTED)) {
    if (only === undefined || only === stream)
      found({ stream, seq: null, kind: "missing", message: "the stream was removed, though other rows still name it" });
  }
  const isGone = only !== undefined && !(await visibleStream(context, only));
  for await (const facts of isGone ? [] : streamsOf(context, only)) {
    const fault = await checkStream(context, keyring, facts, ({ type }) => {
      report.records++;
      if (type === "run:prune") report.pruned = (report.pruned ?? 0) + 1;
    });
    const signedSeq = facts.signed?.seq ?? 0;
    report.streams++;
    if (fault) found(fault);
    else if (signedSeq < facts.seq && report.unsigned.length < MAX_REPORTED)
      report.unsigned.push({ stream: facts.stream, fromSeq: signedSeq + 1, records: facts.seq - signedSeq });
  }
  for await (const fault of lostAnchors(context, only === undefined ? undefined : [only])) found(fault);
  if (isGone && faults.size === 0) await requireStream(context, only);
  return { ok: faults.size === 0, ...report, faults: [...faults.values()] };
}
