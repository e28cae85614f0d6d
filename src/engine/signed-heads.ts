import { present, ReeveError } from "../domain/errors.ts";
import { sha256 } from "../domain/json.ts";
import type { HeadSignature, StreamFacts } from "../domain/ports/audit-store.ts";
import type { Anchor, Signer, SigningKey } from "../domain/ports/signing.ts";
import type { JournalRecord, Store, StoreReads, StreamHead, Transaction } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import type { UserConfig } from "../domain/settings.ts";
import { appendTo, readStream } from "./journal.ts";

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

/** A shared database's own stream, in no org. Its last record names the key that every machine signs with. */
const INSTALLATION = "installation";

interface KeyEvent {
  type: "key:use";
  publicKey: string;
  sealed?: string;
}

async function keyOnRecord(reads: StoreReads): Promise<KeyEvent | undefined> {
  let latest: KeyEvent | undefined;
  for await (const page of readStream<KeyEvent>(reads, INSTALLATION)) latest = page.at(-1)?.event ?? latest;
  return latest;
}

/** The record is only a claim: a key counts because the secret opens it, or because it is in this home. */
function keyFor({ signer }: KeyPorts, record: KeyEvent | undefined): SigningKey | undefined {
  if (record?.sealed && signer.hasSecret) return signer.unsealKey(record.sealed);
  const own = signer.loadKey();
  return !record || own?.publicKey === record.publicKey ? own : undefined;
}

/** This installation's key, if it has one that this machine can use. It makes none. */
export async function findKey(ports: KeyPorts): Promise<SigningKey | undefined> {
  return keyFor(ports, ports.store.concurrent ? await keyOnRecord(ports.store.read) : undefined);
}

function lockedOut({ signer }: KeyPorts, record: KeyEvent | undefined, lost: readonly string[]): ReeveError {
  const problem = !record?.sealed
    ? `This database is signed with a key that is not in ${signer.keyFile}. To share it, make a secret with \`openssl rand -hex 32\`, set it as REEVE_SECRET on the machine that has the key, and run \`reeve audit key\` there. Then set the same REEVE_SECRET here.`
    : `REEVE_SECRET is ${signer.hasSecret ? "not the one that opens" : "needed to open"} this database's signing key. Set it to the value that the other machines have.`;
  return new ReeveError(
    "failed",
    `${problem} If that is lost for good, check that ${lost.map(keyFingerprint).join(", ")} was the key's fingerprint, add it to trustedKeys in config.yaml and set a new secret from \`openssl rand -hex 32\`; Reeve then makes a new key.`,
  );
}

/** Puts a key on record, or seals the one that is. Machines that start together take turns, and so agree. */
async function recordKey(ports: KeyPorts, tx: Transaction): Promise<SigningKey> {
  const { signer } = ports;
  const record = await keyOnRecord(tx);
  const usable = keyFor(ports, record);
  if (usable && record && (record.sealed || !signer.hasSecret)) return usable;

  const signers = record ? [record.publicKey] : await tx.audit.signingKeys();
  if (!usable || !signers.includes(usable.publicKey)) {
    const { trusts } = keyringOf(ports, undefined);
    const lost = record?.sealed && !signer.hasSecret ? signers : signers.filter((publicKey) => !trusts(publicKey));
    if (lost.length > 0) throw lockedOut(ports, record, lost);
  }
  const sealed = signer.hasSecret ? signer.sealKey() : undefined;
  const key = sealed ? present(signer.unsealKey(sealed), "the sealed key") : (signer.loadKey() ?? signer.createKey());
  const event: KeyEvent = { type: "key:use", publicKey: key.publicKey, sealed };
  await withSignedHeads(tx, { key, keyring: keyringOf(ports, key) }, (signing) =>
    appendTo(signing, INSTALLATION, { orgId: "", projectId: "" }, [{ at: ports.clock.now(), event }]),
  );
  return key;
}

async function sharedKey(ports: KeyPorts): Promise<SigningKey> {
  const { store, signer } = ports;
  const record = await keyOnRecord(store.read);
  const key = record && (record.sealed || !signer.hasSecret) ? keyFor(ports, record) : undefined;
  return key ?? store.transaction((tx) => recordKey(ports, tx), { flush: true, only: INSTALLATION });
}

/** Makes the key on first need. Beside signed history it does so only once the user has vouched for the old key. */
export async function requireKey(ports: KeyPorts): Promise<SigningKey> {
  const { store, signer } = ports;
  if (store.concurrent) return sharedKey(ports);
  const existing = signer.loadKey();
  if (existing) return existing;
  const { trusts } = keyringOf(ports, undefined);
  const lost = (await store.read.audit.signingKeys()).filter((publicKey) => !trusts(publicKey));
  if (lost.length === 0) return signer.createKey();
  // Another process may have made the key, and signed with it, since the first look.
  const justMade = signer.loadKey();
  if (justMade) return justMade;
  throw new ReeveError(
    "failed",
    `The signing key ${signer.keyFile} is missing, and the audit log is signed. Restore it from a backup. If it is lost for good, check that ${lost.map(keyFingerprint).join(", ")} was its fingerprint and add that to trustedKeys in config.yaml; Reeve then makes a new key.`,
  );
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
