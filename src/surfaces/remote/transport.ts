import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { InvalidInput } from "../../domain/parse.ts";
import type { Problem } from "../http/problems.ts";

const MAX_RATE_RETRIES = 5;
const MAX_RETRY_SECONDS = 10;

/** The server was not reached, or not heard to the end. Whether it acted is unknown. */
export class ConnectionLost extends ReeveError {
  constructor(url: string, cause: unknown) {
    super("failed", `The server at ${url} does not answer: ${messageOf(cause) || "the connection failed"}.`, { cause });
  }
}

export interface Transport {
  url: string;
  /** A response with status 200, or the server's refusal as a ReeveError. */
  post(path: string, input: unknown, signal?: AbortSignal): Promise<http.IncomingMessage>;
  call(path: string, input: unknown): Promise<unknown>;
  /** Aborted once the client is closed. */
  closed: AbortSignal;
  close(): void;
}

export function errorOf({ code, detail, runId, problems }: Problem): ReeveError {
  if (!problems) return new ReeveError(code, detail, { runId });
  return Object.assign(new InvalidInput("The input", problems), { message: detail });
}

/** On Node's own HTTP client, since `fetch` gives up after five minutes, and `runs.wait` may take longer. */
export function createTransport(given: string, token: string | undefined, surface: string): Transport {
  if (!/^https?:\/\/[^?#@]+$/i.test(given) || !URL.canParse(given))
    throw new ReeveError("invalid", "REEVE_URL must be a server's address, such as http://127.0.0.1:7338.");
  if (!token?.trim())
    throw new ReeveError("denied", "REEVE_URL is set, but REEVE_TOKEN is not. `reeve tokens create` makes a token.");
  if (/[^ -~]/.test(token.trim())) throw new ReeveError("invalid", "REEVE_TOKEN holds characters that no token has.");
  const url = new URL(given).href.replace(/\/+$/, "");
  const { Agent, request } = url.startsWith("https:") ? https : http;
  const agent = new Agent({ keepAlive: true, timeout: 30_000 });
  const closing = new AbortController();
  const headers = {
    Authorization: `Bearer ${token.trim()}`,
    "Content-Type": "application/json",
    "Reeve-Surface": surface,
  };
  const lost = (cause: unknown): Promise<never> => Promise.reject(new ConnectionLost(url, cause));
  const isType = ({ headers }: http.IncomingMessage, type: RegExp): boolean => type.test(headers["content-type"] ?? "");

  async function post(path: string, input: unknown, signal?: AbortSignal): Promise<http.IncomingMessage> {
    const body = JSON.stringify(input ?? {});
    for (let retries = 0; ; retries++) {
      const sent = request(`${url}${path}`, { method: "POST", headers, agent, signal });
      // Once there is a response, reading it reports the same error.
      sent.on("error", () => {}).end(body);
      const [response] = (await once(sent, "response").catch(lost)) as [http.IncomingMessage];
      const { statusCode: status } = response;
      if (status === 200 && isType(response, /^(application\/json|text\/event-stream)/)) return response;

      const answer = await text(response).catch(lost);
      if (!isType(response, /^application\/problem\+json/)) return lost(`something else replied, with ${status}`);
      const seconds = Number(response.headers["retry-after"]);
      if (status !== 429 || retries === MAX_RATE_RETRIES || !(seconds <= MAX_RETRY_SECONDS))
        throw errorOf(JSON.parse(answer));
      await sleep(seconds * 1000);
    }
  }

  return {
    url,
    post,
    call: async (path, input) => JSON.parse(await text(await post(path, input)).catch(lost)),
    closed: closing.signal,
    close() {
      closing.abort();
      agent.destroy();
    },
  };
}
