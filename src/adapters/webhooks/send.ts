import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { addressIsAllowed } from "../../domain/addresses.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { HttpAnswer, WebhookRequest } from "../../domain/ports/webhooks.ts";
import type { Installation } from "../../domain/settings.ts";
import { signatureOf } from "../../domain/standard-webhooks.ts";
import { post } from "../http/post.ts";

const TIMEOUT_MS = 15_000;

const isPublic = (address: string): boolean => addressIsAllowed([], address, 0);

/** It does not say which address, since that would map the network for whoever asks. */
function refusal(host: string): ReeveError {
  return new ReeveError(
    "denied",
    `${host} is on a private network. The server's owner can list it under webhooks.privateHosts in config.yaml.`,
  );
}

/** The connection gets only the addresses that were checked, so the name cannot be repointed in between. */
const publicLookup: LookupFunction = (host, _options, done) =>
  lookup(host, { all: true }, (error, found) => {
    const allowed = error ? [] : found.filter(({ address }) => isPublic(address));
    done(error ?? (allowed.length === 0 ? refusal(host) : null), allowed);
  });

/** The Standard Webhooks headers. */
function signed({ id, at, body, secrets }: WebhookRequest): Record<string, string> {
  const timestamp = String(Math.floor(at / 1000));
  const signatures = secrets.map((secret) => signatureOf(secret, id, timestamp, body));
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signatures.join(" ") };
}

export async function send(
  request: WebhookRequest,
  env: Installation["env"],
  signal: AbortSignal,
): Promise<HttpAnswer> {
  const url = new URL(request.url);
  const headers = { "content-type": "application/json", "user-agent": "reeve", ...signed(request) };
  const common = { url, headers, body: request.body, timeoutMs: TIMEOUT_MS, signal };
  if (request.mayReachPrivate) return post({ ...common, env });
  // An address in the URL is connected to with no look-up.
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (isIP(host) && !isPublic(host)) throw refusal(host);
  // A proxy would look the name up for itself, unchecked.
  return post({ ...common, env: {}, connect: { lookup: publicLookup } });
}
