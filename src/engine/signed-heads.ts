import { present } from "../domain/errors.ts";
import { sha256 } from "../domain/json.ts";
import type { HeadSignature, StreamFacts } from "../domain/ports/audit-store.ts";
import type { Anchor, Signer, SigningKey } from "../domain/ports/signing.ts";
import type { JournalRecord, Store, StreamHead, Transaction } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import type { UserConfig } from "../domain/settings.ts";

export interface KeyPorts {
  store: Store;
  signer: Signer;
  user: UserConfig;
  clock: Clock;
}

/** Whose signatures count. */
export interface Keyring {
  isGenuine(publicKey: string, message: string, signature: string): boolean;
  trusts(publicKey: string): boolean;
}

/** A run that is being driven is signed this often, which bounds what a crash leaves unsigned. */
const CHECKPOINT_RECORDS = 256;

export function keyFingerprint(publicKey: string): string {
  return sha256(Buffer.from(publicKey, "hex"));
}

export function keyringOf(
  { signer, user }: Pick<KeyPorts, "signer" | "user">,
  own: SigningKey | undefined,
  also: string[] = [],
): Keyring {
  const trusted = new Set([...(user.trustedKeys ?? []), ...also].map((fingerprint) => fingerprint.toLowerCase()));
  return {
    // Ed25519 is deterministic, and signing again takes a third of the time of verifying.
    isGenuine: (publicKey, message, signature) =>
      publicKey === own?.publicKey ? own.sign(message) === signature : signer.verify(publicKey, message, signature),
    trusts: (publicKey) => publicKey === own?.publicKey || trusted.has(keyFingerprint(publicKey)),
  };
}

const MAX_REMEMBERED = 1000;

/** A head is checked before it is moved, and was most often signed here a moment ago. */
export function rememberingSignatures(key: SigningKey): SigningKey {
  const made = new Map<string, string>();
  return {
    ...key,
    sign(message) {
      if (made.size >= MAX_REMEMBERED) made.clear();
      const signature = made.get(message) ?? key.sign(message);
      made.set(message, signature);
      return signature;
    },
  };
}

export function headMessage(
  { stream, orgId, projectId }: Pick<StreamFacts, "stream" | "orgId" | "projectId">,
  { seq, hash, held }: Pick<HeadSignature, "seq" | "hash" | "held">,
): string {
  return JSON.stringify(["reeve-head/1", stream, orgId, projectId, seq, hash, held]);
}

/** What one piece of work did to a stream. */
interface Touch {
  /** Where its first append began. */
  from?: StreamHead;
  created?: boolean;
  /** Whether a process holds the stream afterwards. Unset, it needs no signature yet. */
  held?: boolean;
}

export function isCheckpoint({ seq, type }: JournalRecord): boolean {
  return seq % CHECKPOINT_RECORDS === 0 || type === "output:apply" || type === "output:undo";
}

/** Signing over a head that was tampered with would hide it. Such a stream keeps its old signature, and its fault. */
async function continuesSignedHead(
  tx: Transaction,
  keyring: Keyring,
  facts: StreamFacts,
  touch: Touch,
): Promise<boolean> {
  const { signed } = facts;
  if (!signed) return touch.created === true;
  if (!keyring.trusts(signed.publicKey)) return false;
  if (!keyring.isGenuine(signed.publicKey, headMessage(facts, signed), signed.signature)) return false;
  if (signed.held) return (await tx.audit.recordAt(facts.stream, signed.seq))?.hash === signed.hash;
  const from = touch.from ?? facts;
  return from.seq === signed.seq && from.hash === signed.hash;
}

/**
 * Runs `work`, then signs in the same transaction the heads that it moved. A run's stream is signed when it is
 * made, taken and let go, and at checkpoints, so that an ordinary step signs nothing. Any other is signed always.
 */
export async function withSignedHeads<T>(
  tx: Transaction,
  { key, keyring }: { key: SigningKey; keyring: Keyring },
  work: (tx: Transaction) => Promise<T>,
): Promise<{ value: T; anchors: Anchor[] }> {
  const touched = new Map<string, Touch>();
  const note = (stream: string, touch: Touch): void => void touched.set(stream, { ...touched.get(stream), ...touch });
  const value = await work({
    ...tx,
    createStream(head, scope) {
      note(head.stream, { created: true });
      return tx.createStream(head, scope);
    },
    async append(appends) {
      const taken = await tx.append(appends);
      for (const { from, records } of appends.filter((_, index) => taken[index])) {
        const { stream } = from;
        if (!touched.get(stream)?.from) note(stream, { from });
        if (!stream.startsWith("run_")) note(stream, { held: false });
        else if (records.some(isCheckpoint)) note(stream, { held: true });
      }
      return taken;
    },
    createRun(run, lease) {
      note(run.summary.id, { held: lease !== undefined });
      return tx.createRun(run, lease);
    },
    async claimRun(id, lease, now) {
      const claim = await tx.claimRun(id, lease, now);
      if (claim) note(id, { held: true });
      return claim;
    },
    releaseRun(id, moreToDo, wakeAt) {
      note(id, { held: false });
      return tx.releaseRun(id, moreToDo, wakeAt);
    },
  });

  const anchors: Anchor[] = [];
  for (const [stream, touch] of touched) {
    if (touch.held === undefined) continue;
    const facts = present(await tx.audit.stream(stream), `the stream ${stream}`);
    if (!(await continuesSignedHead(tx, keyring, facts, touch))) continue;
    const { orgId, projectId, seq, hash } = facts;
    const head = { seq, hash, held: touch.held };
    await tx.audit.saveSignature(facts, {
      ...head,
      publicKey: key.publicKey,
      signature: key.sign(headMessage(facts, head)),
    });
    if (seq > 0) anchors.push({ orgId, projectId, stream, seq, hash });
  }
  return { value, anchors };
}
