import { sha256 } from "../domain/json.ts";
import type { StoredRecord, StreamFacts } from "../domain/ports/audit-store.ts";
import { chainHash } from "../engine/journal.ts";
import { headMessage, type Keyring, keyFingerprint } from "../engine/signed-heads.ts";

export interface AuditFault {
  stream: string;
  /** The first record that is wrong, or null when it is the stream as a whole. */
  seq: number | null;
  kind: "changed" | "missing" | "rewritten" | "unsigned" | "signature" | "unknown_key" | "moved";
  message: string;
}

export function describeFault({ stream, seq, message }: Omit<AuditFault, "kind">): string {
  return `${stream}${seq === null ? "" : `, record ${seq}`}: ${message}`;
}

/** Checks one stream, from the database or an export, a record at a time. It keeps the first fault. */
export class ChainCheck {
  readonly facts: StreamFacts;
  fault: AuditFault | undefined;
  private seq = 0;
  private hash = "";
  private hashAtSignature = "";
  /** Content that is not there, with the first record that has it. A later record may say that it was pruned. */
  private readonly absent = new Map<string, number>();
  private readonly givenUp = new Set<string>();

  constructor(facts: StreamFacts) {
    this.facts = facts;
  }

  fail(kind: AuditFault["kind"], seq: number | null, message: string): void {
    this.fault ??= { stream: this.facts.stream, seq, kind, message };
  }

  /** `content` is what is stored under the record's blob hash. */
  add(record: StoredRecord, content?: Uint8Array | string): void {
    const { seq, blob } = record;
    if (seq > this.seq + 1) this.fail("missing", this.seq + 1, `it is missing; the next record is ${seq}`);
    if (seq <= this.seq) this.fail("changed", seq, "it is out of order");
    if (chainHash(this.facts.stream, this.hash, record, blob) !== record.hash)
      this.fail("changed", seq, "it does not match its hash: it was changed, or moved from another place");
    if (blob !== null && content === undefined) this.absent.set(blob, this.absent.get(blob) ?? seq);
    else if (blob !== null && sha256(content ?? "") !== blob)
      this.fail("changed", seq, `its content ${blob} is changed`);
    if (record.type === "run:prune" && seq <= (this.facts.signed?.seq ?? 0))
      for (const [hash] of record.body.matchAll(/[0-9a-f]{64}/g)) this.givenUp.add(hash);
    if (seq === this.facts.signed?.seq) this.hashAtSignature = record.hash;
    this.seq = seq;
    this.hash = record.hash;
  }

  /** Whether a signed record says that this content was pruned. */
  wasPruned(hash: string): boolean {
    return this.givenUp.has(hash);
  }

  private accountForAbsent(): void {
    const [blob, seq] = [...this.absent].find(([hash]) => !this.wasPruned(hash)) ?? [];
    if (seq === undefined || (this.fault?.seq ?? Number.POSITIVE_INFINITY) <= seq) return;
    this.fault = { stream: this.facts.stream, seq, kind: "changed", message: `its content ${blob} is missing` };
  }

  finish(keyring: Keyring): AuditFault | undefined {
    this.accountForAbsent();
    const { facts, seq } = this;
    const { signed } = facts;
    const end = Math.max(facts.seq, signed?.seq ?? 0);
    if (signed && !keyring.isGenuine(signed.publicKey, headMessage(facts, signed), signed.signature))
      this.fail(
        "signature",
        signed.seq,
        "the signature does not match: it, or the stream's org or project, was changed",
      );
    if (seq < end) this.fail("missing", seq + 1, `the end is cut off; the stream had ${end} records`);
    if (!signed) this.fail("unsigned", seq, "the signature is missing, so records may have been changed or cut off");
    else if (this.hashAtSignature !== signed.hash)
      this.fail("rewritten", signed.seq, "it is not what was signed: the chain was re-hashed at or before this record");
    else if (seq > signed.seq && !(signed.held && facts.leased))
      this.fail("unsigned", signed.seq + 1, "it was added after the signed end");
    else if (signed.held && !facts.leased)
      this.fail("unsigned", seq, "the run was let go, but the signature of its end is missing");
    if (seq !== facts.seq || this.hash !== facts.hash) this.fail("changed", seq, "the stream's head does not match it");
    if (facts.misfiled) this.fail("moved", null, "it is listed under another org or project than it was signed for");
    if (signed && !keyring.trusts(signed.publicKey))
      this.fail("unknown_key", signed.seq, `it is signed by the unknown key ${keyFingerprint(signed.publicKey)}`);
    return this.fault;
  }
}
