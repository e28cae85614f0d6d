import { canSee } from "../domain/access.ts";
import type { CopySaved, EventOf } from "../domain/events.ts";
import { sha256 } from "../domain/json.ts";
import type { StoredRecord, StreamFacts } from "../domain/ports/audit-store.ts";
import type { ChangeSet, FileChange } from "../domain/ports/workspace.ts";
import { savesNamedIn } from "../domain/pruning.ts";
import { requireKey } from "../engine/installation-key.ts";
import { eventOf } from "../engine/journal.ts";
import { type Keyring, keyringOf } from "../engine/signed-heads.ts";
import { type AuditFault, ChainCheck } from "./audit-chain.ts";
import { recordsOf, requireStream, type StreamToRead, streamsOf } from "./audit-read.ts";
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

/** A record, with the very bytes that were checked for its blob. */
export type CheckedRecord = [record: StoredRecord, blob: Uint8Array | undefined];

const MAX_REPORTED = 1000;

export function namesFiles(type: string): boolean {
  return type === "changes:record" || type === "output:begin";
}

/** A run's changed files are blobs too, which its records name by hash: at its end, and in each save before that. */
async function checkFiles({ store }: Context, chain: ChainCheck, naming: readonly CheckedRecord[]): Promise<void> {
  const checked = new Set<string>();
  async function sound(hash: string, seq: number, what: string): Promise<Uint8Array | undefined> {
    if (checked.has(hash)) return undefined;
    checked.add(hash);
    const bytes = await store.read.blob(hash);
    if (bytes ? sha256(bytes) === hash : chain.wasPruned(hash)) return bytes;
    chain.fail("changed", seq, `${what} is ${bytes ? "changed" : "missing"}`);
    return undefined;
  }

  async function filesOf([record, blob]: CheckedRecord): Promise<readonly FileChange[]> {
    if (namesFiles(record.type)) {
      const { content } = eventOf<EventOf<"changes:record" | "output:begin">>(record, blob);
      return Array.isArray(content) ? content : (content?.files ?? []);
    }
    // A tool's arguments may look like a save, so only the event's own field counts.
    const save = (JSON.parse(record.body) as CopySaved).copy?.changes;
    const bytes = save && (await sound(save, record.seq, "the saved state of its working copy"));
    return bytes ? (JSON.parse(Buffer.from(bytes).toString()) as ChangeSet).files : [];
  }

  for (const named of naming)
    for (const { path, before, after } of await filesOf(named))
      for (const hash of [before, after].flatMap((version) => version?.blob ?? []))
        await sound(hash, named[0].seq, `the stored copy of ${path}`);
}

/** Gives the records as it checks them, with at most one blob at a time. The outcome is the chain's fault. */
async function* checkRecords(
  context: Context,
  keyring: Keyring,
  chain: ChainCheck,
  pages: StreamToRead["pages"],
): AsyncGenerator<CheckedRecord[]> {
  const naming: CheckedRecord[] = [];
  for await (const page of pages) {
    const checked: CheckedRecord[] = [];
    for (const record of page) {
      const blob = record.blob === null ? undefined : await context.store.read.blob(record.blob);
      chain.add(record, blob);
      checked.push([record, blob]);
      if (namesFiles(record.type)) naming.push([record, blob]);
      else if (savesNamedIn(record.body).length > 0) naming.push([record, undefined]);
      if (blob) yield checked.splice(0);
    }
    yield checked;
  }
  if (!chain.finish(keyring)) await checkFiles(context, chain, naming);
}

/** `seen` is given the very bytes that are checked. */
export async function checkStream(
  context: Context,
  keyring: Keyring,
  facts: StreamFacts,
  seen: (record: StoredRecord, blob?: Uint8Array) => void,
): Promise<AuditFault | undefined> {
  const chain = new ChainCheck(facts);
  for await (const checked of checkRecords(context, keyring, chain, recordsOf(context, facts)))
    for (const [record, blob] of checked) seen(record, blob);
  return chain.fault;
}

/** What the database once held and no longer does. This is how a whole stream that was removed or put back shows. */
export async function* lostAnchors(context: Context, only?: readonly string[]): AsyncGenerator<AuditFault> {
  const { signer, store, principal } = context;
  for await (const anchors of signer.anchors()) {
    const wanted = anchors.filter((anchor) => canSee(principal, anchor) && (!only || only.includes(anchor.stream)));
    const stored = await store.read.audit.recordsAt(wanted);
    for (const [at, anchor] of wanted.entries()) {
      const { stream, seq } = anchor;
      const found = stored[at];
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

export function emptyReport(): AuditReport {
  return { ok: true, streams: 0, records: 0, unsigned: [], faults: [] };
}

/** Gives each stream and then its records as it checks them, and fills in `report`. */
export async function* checkLog(
  context: Context,
  report: AuditReport,
  only?: string,
): AsyncGenerator<StreamFacts | CheckedRecord[]> {
  const keyring = keyringOf(context, await requireKey(context));
  const faults = new Map<string, AuditFault>();
  const found = (fault: AuditFault): void => {
    if (faults.size < MAX_REPORTED && !faults.has(fault.stream)) faults.set(fault.stream, fault);
  };

  for (const stream of await context.store.read.audit.missingStreams(context.principal, MAX_REPORTED)) {
    if (only === undefined || only === stream)
      found({ stream, seq: null, kind: "missing", message: "the stream was removed, though other rows still name it" });
  }
  for await (const { facts, pages } of streamsOf(context, only)) {
    yield facts;
    const chain = new ChainCheck(facts);
    for await (const checked of checkRecords(context, keyring, chain, pages)) {
      report.records += checked.length;
      for (const [{ type }] of checked) if (type === "run:prune") report.pruned = (report.pruned ?? 0) + 1;
      yield checked;
    }
    const signedSeq = facts.signed?.seq ?? 0;
    report.streams++;
    if (chain.fault) found(chain.fault);
    else if (signedSeq < facts.seq && report.unsigned.length < MAX_REPORTED)
      report.unsigned.push({ stream: facts.stream, fromSeq: signedSeq + 1, records: facts.seq - signedSeq });
  }
  for await (const fault of lostAnchors(context, only === undefined ? undefined : [only])) found(fault);
  if (only !== undefined && report.streams + faults.size === 0) await requireStream(context, only);
  report.faults = [...faults.values()];
  report.ok = faults.size === 0;
}

export async function verifyLog(context: Context, only?: string): Promise<AuditReport> {
  const report = emptyReport();
  for await (const _ of checkLog(context, report, only));
  return report;
}
