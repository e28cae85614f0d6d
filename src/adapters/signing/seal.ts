import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from "node:crypto";
import { ReeveError } from "../../domain/errors.ts";

const FORMAT = "reeve-sealed/1";
const MIN_SECRET_CHARS = 32;
const TAG = { authTagLength: 16 };

/** Gives the 32 bytes to encrypt with. */
type CipherKey = (salt: Buffer) => Buffer;

export function stretched(secret: string | undefined): CipherKey {
  if (!secret)
    throw new ReeveError("invalid", "The signing key is sealed. Set REEVE_SECRET to what it was sealed with.");
  if (secret.length < MIN_SECRET_CHARS) {
    throw new ReeveError(
      "invalid",
      `REEVE_SECRET needs at least ${MIN_SECRET_CHARS} characters. Make one with \`openssl rand -hex 32\`, and give every machine the same.`,
    );
  }
  return (salt) => scryptSync(secret, salt, 32);
}

export function isSealed(text: string): boolean {
  return text.startsWith(`${FORMAT}.`);
}

/** Authenticated, so that whoever lacks the secret can neither read a key nor plant their own. */
export function seal(cipherKey: CipherKey, text: string): string {
  const [salt, nonce] = [randomBytes(16), randomBytes(12)];
  const cipher = createCipheriv("aes-256-gcm", cipherKey(salt), nonce, TAG);
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return [FORMAT, ...[salt, nonce, cipher.getAuthTag(), body].map((part) => part.toString("base64url"))].join(".");
}

/** Undefined if it was sealed with another secret, or has been altered. */
export function unseal(cipherKey: CipherKey, sealed: string): string | undefined {
  const part = (at: number): Buffer => Buffer.from(sealed.split(".")[at] ?? "", "base64url");
  const key = cipherKey(part(1));
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, part(2), TAG).setAuthTag(part(3));
    return Buffer.concat([decipher.update(part(4)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
