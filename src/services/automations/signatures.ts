import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import type { SignatureFormat } from "../../domain/automations.ts";
import { ReeveError } from "../../domain/errors.ts";
import { sha256 } from "../../domain/json.ts";
import { keyOf, SECRET_PREFIX, signatureOf } from "../../domain/standard-webhooks.ts";

const MIN_SECRET_BYTES = 24;
const TOLERANCE_SECONDS = 300;

/** A request as it arrived. */
export interface Delivery {
  header(name: string): string | undefined;
  body: Buffer;
}

/** For a genuine delivery, `key` is the same in every copy of it, and nobody without the secret can vary it. */
export type Proof = { key: string; delivery?: string } | { problem: string };

export function requireUsableSecret(format: SignatureFormat, secret: string): void {
  const encoded = secret.startsWith(SECRET_PREFIX) && secret.slice(SECRET_PREFIX.length);
  if (format === "standard" && !z.base64().safeParse(encoded).success)
    throw new ReeveError("invalid", `secret: a Standard Webhooks secret is ${SECRET_PREFIX} and then Base64.`);
  // GitHub signs with the text that was typed in; Standard Webhooks, with the bytes that it encodes.
  if (Buffer.byteLength(format === "github" ? secret : keyOf(secret)) < MIN_SECRET_BYTES)
    throw new ReeveError("invalid", `secret: it must hold at least ${MIN_SECRET_BYTES} bytes.`);
}

function isAmong(expected: string, offered: readonly string[]): boolean {
  const wanted = Buffer.from(expected);
  return offered
    .map((each) => Buffer.from(each))
    .some((each) => each.length === wanted.length && timingSafeEqual(each, wanted));
}

const MISMATCH = { problem: "Its signature does not match the secret." };

function standard(secrets: readonly string[], { header, body }: Delivery, now: number): Proof {
  const [id, timestamp, signatures] = ["id", "timestamp", "signature"].map((part) => header(`webhook-${part}`));
  if (!id || !timestamp || !signatures)
    return { problem: "It lacks one of the headers webhook-id, webhook-timestamp and webhook-signature." };
  const offered = signatures.split(" ");
  if (!secrets.some((secret) => isAmong(signatureOf(secret, id, timestamp, body), offered))) return MISMATCH;
  if (!/^\d+$/.test(timestamp) || Math.abs(now / 1000 - Number(timestamp)) > TOLERANCE_SECONDS)
    return { problem: `Its webhook-timestamp is not within ${TOLERANCE_SECONDS} seconds of the server's clock.` };
  return { key: `id/${sha256(id)}`, delivery: id };
}

/** GitHub signs neither a time nor the delivery's id, so only the body tells a replay from a new delivery. */
function github(secrets: readonly string[], { header, body }: Delivery): Proof {
  const signature = header("x-hub-signature-256");
  if (!signature) return { problem: "It lacks the header X-Hub-Signature-256. Give the webhook its secret." };
  const sign = (secret: string): string => `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  if (!secrets.some((secret) => isAmong(sign(secret), [signature]))) return MISMATCH;
  return { key: `body/${sha256(body)}`, delivery: header("x-github-delivery") };
}

export function prove(format: SignatureFormat, secrets: readonly string[], delivery: Delivery, now: number): Proof {
  return format === "github" ? github(secrets, delivery) : standard(secrets, delivery, now);
}
