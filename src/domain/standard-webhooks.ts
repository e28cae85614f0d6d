import { createHmac, randomBytes } from "node:crypto";

// What the sender and the receiver of Standard Webhooks must agree on.

export const SECRET_PREFIX = "whsec_";

export function newSecret(): string {
  return `${SECRET_PREFIX}${randomBytes(32).toString("base64")}`;
}

export function keyOf(secret: string): Buffer {
  return Buffer.from(secret.slice(SECRET_PREFIX.length), "base64");
}

/** One of the values in `webhook-signature`. */
export function signatureOf(secret: string, id: string, timestamp: string, body: string | Buffer): string {
  return `v1,${createHmac("sha256", keyOf(secret)).update(`${id}.${timestamp}.`).update(body).digest("base64")}`;
}
