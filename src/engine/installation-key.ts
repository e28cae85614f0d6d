import { present, ReeveError } from "../domain/errors.ts";
import type { SigningKey } from "../domain/ports/signing.ts";
import type { StoreReads, Transaction } from "../domain/ports/store.ts";
import { appendTo, readStream } from "./journal.ts";
import { type KeyPorts, keyFingerprint, keyringOf, withSignedHeads } from "./signed-heads.ts";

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
