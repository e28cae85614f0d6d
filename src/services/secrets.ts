import { ReeveError } from "../domain/errors.ts";
import type { SigningKey } from "../domain/ports/signing.ts";
import type { Store } from "../domain/ports/store.ts";
import { requireKey } from "../engine/installation-key.ts";
import type { KeyPorts } from "../engine/signed-heads.ts";

/** Opening a shared database's key is slow on purpose, so each instance does it once. */
const keys = new WeakMap<Store, SigningKey>();

async function keyOf(ports: KeyPorts): Promise<SigningKey> {
  const key = keys.get(ports.store) ?? (await requireKey(ports));
  keys.set(ports.store, key);
  return key;
}

/**
 * For a secret that Reeve must read again. It is sealed under the installation's signing key, which every machine
 * shares and a backup carries, so the database alone gives nothing away. Call neither function inside a commit.
 */
export async function sealSecret(ports: KeyPorts, text: string): Promise<string> {
  return (await keyOf(ports)).seal(text);
}

export async function openSecret(ports: KeyPorts, sealed: string): Promise<string> {
  const text = (await keyOf(ports)).unseal(sealed);
  if (text !== undefined) return text;
  throw new ReeveError(
    "failed",
    "The stored secret was sealed with a signing key that this installation no longer has. Replace the secret.",
  );
}
