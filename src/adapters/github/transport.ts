import { setTimeout as sleep } from "node:timers/promises";
import { Agent, EnvHttpProxyAgent, fetch, Response } from "undici";
import { messageOf } from "../../domain/errors.ts";
import type { Installation } from "../../domain/settings.ts";
import { proxiesFor } from "../http/proxies.ts";
import { retryAfterMs } from "../http/retry-after.ts";
import type { Host } from "./host.ts";

// Octokit's retry and throttling plugins would send a POST again, and miss a Retry-After that comes without
// their expected wording. So it is given this `fetch`, which follows GitHub's rules for REST clients.

const TIMEOUT_MS = 30_000;
const MAX_RETRIES = 3;
const MAX_REDIRECTS = 5;
const RETRY_MS = 250;
const SECONDARY_WAIT_MS = 60_000;
const REDIRECTS = [301, 302, 307, 308];

/** A request that GitHub did not act on, because of a rate limit. */
export class RateLimited extends Error {
  constructor(until: number) {
    super(`its rate limit is reached. Try again after ${new Date(until).toISOString().replace(/\.\d+/, "")}`);
  }
}

interface Request {
  method: string;
  headers: Record<string, string>;
  body?: string;
}

export interface Transport {
  fetch(url: string, request: Request): Promise<Response>;
  close(): Promise<void>;
}

/** How long the headers say to send nothing. Times are taken against GitHub's clock, since this one may be wrong. */
function pauseIn({ headers }: Response): number | undefined {
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const waits = [
    retryAfterMs(headers.get("retry-after"), now) ?? Number.NaN,
    headers.get("x-ratelimit-remaining") === "0"
      ? 1000 * Number.parseInt(headers.get("x-ratelimit-reset") ?? "", 10) - now + 1000
      : Number.NaN,
  ].filter(Number.isFinite);
  return waits.length > 0 ? Math.max(0, ...waits) : undefined;
}

async function isRateLimit(response: Response): Promise<boolean> {
  if (response.status !== 403) return response.status === 429;
  const said = await response.clone().text();
  return response.headers.has("retry-after") || /rate limit|abuse detection/i.test(said);
}

export function createTransport({ apiUrl, maxWaitMs }: Host, env: Installation["env"]): Transport {
  const { origin } = new URL(apiUrl);
  const timeouts = { headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS };
  const proxies = proxiesFor(apiUrl, env);
  const dispatcher = proxies ? new EnvHttpProxyAgent({ ...timeouts, ...proxies }) : new Agent(timeouts);
  const closing = new AbortController();
  /** Shared by all requests: GitHub may ban a client that goes on while it is limited. */
  let quietUntil = 0;

  /** The body is read here, since Octokit takes one that is cut off for an empty one. */
  async function sendOnce(url: URL, { method, headers, body }: Request): Promise<Response> {
    const response = await fetch(url, { method, headers, body, dispatcher, redirect: "manual" });
    const bytes = await response.arrayBuffer();
    return new Response(bytes.byteLength > 0 ? bytes : null, { status: response.status, headers: response.headers });
  }

  async function send(url: URL, request: Request): Promise<Response> {
    // An address can come from a Link or Location header, and the token would go with the request.
    if (url.origin !== origin) throw new Error(`it pointed to another host, ${url.host}, which Reeve does not follow`);
    const deadline = Date.now() + maxWaitMs;
    for (let retries = 0; ; retries++) {
      while (quietUntil > Date.now()) {
        if (quietUntil > deadline) throw new RateLimited(quietUntil);
        await sleep(quietUntil - Date.now(), undefined, { signal: closing.signal });
      }
      const isLast = request.method === "POST" || retries === MAX_RETRIES;
      const response = await sendOnce(url, request).catch((error: Error) => {
        if (isLast) throw new Error(messageOf(error.cause ?? error) || error.message);
      });
      const limited = response !== undefined && (await isRateLimit(response));
      const pause = (response && pauseIn(response)) ?? (limited ? SECONDARY_WAIT_MS * 2 ** retries : 0);
      quietUntil = Math.max(quietUntil, Date.now() + pause);
      if (limited && isLast) throw new RateLimited(quietUntil);
      if (response && !limited && (response.status < 500 || isLast)) return response;
      await sleep(RETRY_MS * 2 ** retries, undefined, { signal: closing.signal });
    }
  }

  return {
    async fetch(address, request) {
      let url = new URL(address);
      for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
        const response = await send(url, request);
        const location = REDIRECTS.includes(response.status) && response.headers.get("location");
        if (!location) return response;
        url = new URL(location, url);
      }
      throw new Error("it redirects without end");
    },
    close() {
      closing.abort();
      return dispatcher.destroy();
    },
  };
}
