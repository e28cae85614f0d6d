import { createPrivateKey, generateKeyPairSync, hkdfSync, randomUUID, sign, verify } from "node:crypto";
import {
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { SigningKey } from "../../domain/ports/signing.ts";
import { seal, unseal } from "./seal.ts";

export function newPem(): string {
  return generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

export function keyOf(pem: string): SigningKey {
  const privateKey = createPrivateKey(pem);
  if (privateKey.asymmetricKeyType !== "ed25519") throw new Error("it is not an Ed25519 key");
  const { x = "", d = "" } = privateKey.export({ format: "jwk" });
  const derived = (salt: Buffer): Buffer =>
    Buffer.from(hkdfSync("sha256", Buffer.from(d, "base64url"), salt, "reeve-secrets/1", 32));
  return {
    publicKey: Buffer.from(x, "base64url").toString("hex"),
    sign: (message) => sign(null, Buffer.from(message), privateKey).toString("hex"),
    seal: (text) => seal(derived, text),
    unseal: (sealed) => unseal(derived, sealed),
  };
}

export function readKey(file: string): SigningKey {
  try {
    return keyOf(readFileSync(file, "utf8"));
  } catch (cause) {
    throw new ReeveError(
      "failed",
      `The signing key ${file} is damaged or unreadable (${messageOf(cause)}). Restore it from a backup, or move it away to be told how to go on without it.`,
      { cause },
    );
  }
}

/** A link appears whole and never replaces a file, so of several racing processes one wins and all read its key. */
export function writeKey(file: string, pem: string): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, pem, { mode: 0o600, flag: "wx", flush: true });
    try {
      linkSync(draft, file);
    } finally {
      rmSync(draft);
    }
  } catch (cause) {
    if (!existsSync(file))
      throw new ReeveError("failed", `The signing key ${file} cannot be made: ${messageOf(cause)}.`, { cause });
  }
  // The key's name must be on disk before anything that it signs.
  const folder = openSync(dirname(file), "r");
  fsyncSync(folder);
  closeSync(folder);
}

export function verifySignature(publicKey: string, message: string, signature: string): boolean {
  // Decoding hex stops quietly at a bad digit, which would let an altered text pass.
  if (!/^[0-9a-f]{64}$/.test(publicKey) || !/^[0-9a-f]{128}$/.test(signature)) return false;
  const key = { kty: "OKP", crv: "Ed25519", x: Buffer.from(publicKey, "hex").toString("base64url") };
  return verify(null, Buffer.from(message), { key, format: "jwk" }, Buffer.from(signature, "hex"));
}
