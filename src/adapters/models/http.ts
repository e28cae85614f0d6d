import { json } from "node:stream/consumers";
import type { Dispatcher } from "undici";
import { ModelError } from "../../domain/ports/model.ts";
import { proxiesFor } from "../http/proxies.ts";
import type { Env } from "./endpoint.ts";

type HeaderValues = Record<string, string | string[] | undefined>;

/** An answer that is not a model's reply. It is thrown from `fetch`, so that all providers' errors are read alike. */
export class HttpFailure extends Error {
  readonly status: number;
  readonly headers: HeaderValues;
  readonly body: string;

  constructor(status: number, headers: HeaderValues, body: string) {
    super(`HTTP ${status}`);
    this.status = status;
    this.headers = headers;
    this.body = body;
  }
}

export interface Http {
  fetchFor(url: string): Promise<typeof fetch>;
  close(): Promise<void>;
}

const MAX_ERROR_BYTES = 65_536;
/** A stream spends up to 300 bytes on a token. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

// undici gives up after 300 s of silence, which is too soon for a local model. Each attempt keeps its own watch.
const AGENT_OPTIONS = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 4_000 };

export function createHttp(env: Env): Http {
  const agents: { direct?: Promise<Dispatcher>; proxied?: Promise<Dispatcher> } = {};

  function agentFor(url: string): Promise<Dispatcher> {
    const proxies = proxiesFor(url, env);
    if (proxies) {
      agents.proxied ??= import("undici").then(
        ({ EnvHttpProxyAgent }) => new EnvHttpProxyAgent({ ...AGENT_OPTIONS, ...proxies }),
      );
      return agents.proxied;
    }
    // The agent alone loads in a third of the time that the whole package takes.
    agents.direct ??= import("undici/lib/dispatcher/agent.js").then(({ default: Agent }) => new Agent(AGENT_OPTIONS));
    return agents.direct;
  }

  return {
    async fetchFor(url) {
      const agent = await agentFor(url);
      return (target, init = {}) => send(agent, new URL(String(target)), init);
    },
    async close() {
      // An agent that could not be made has already failed its request, and holds nothing open.
      const made = await Promise.allSettled(Object.values(agents));
      await Promise.all(made.map((agent) => agent.status === "fulfilled" && agent.value.destroy()));
    },
  };
}

/** As much of `fetch` as the provider libraries use: a whole body, plain headers and a streamed answer. */
function send(agent: Dispatcher, url: URL, init: RequestInit): Promise<Response> {
  return new Promise((resolve, reject) => {
    const { signal } = init;
    signal?.throwIfAborted();
    let request: Dispatcher.DispatchController | undefined;
    let stream: ReadableStreamDefaultController<Uint8Array> | undefined;
    let failure: { status: number; headers: HeaderValues; body: string } | undefined;

    let bytes = 0;

    function fail(error: unknown): void {
      signal?.removeEventListener("abort", abort);
      stream?.error(error);
      // The status still says what went wrong when the body that explains it is cut short.
      reject(failure ? new HttpFailure(failure.status, failure.headers, failure.body) : error);
    }
    // A request that is still connecting cannot be aborted yet, so the caller is released first.
    function abort(): void {
      fail(signal?.reason);
      request?.abort(signal?.reason);
    }
    signal?.addEventListener("abort", abort);

    const headers = Object.entries(init.headers ?? {}).filter(([, value]) => value !== "");
    const options = { origin: url.origin, path: url.pathname + url.search, method: init.method ?? "GET" };
    agent.dispatch(
      {
        ...options,
        headers: headers.flat(),
        body: typeof init.body === "string" || Buffer.isBuffer(init.body) ? init.body : null,
      },
      {
        onRequestStart(controller) {
          request = controller;
          if (signal?.aborted) controller.abort(signal.reason);
        },
        onResponseStart(controller, status, received) {
          if (status < 200) return;
          if (status !== 200 || String(received["content-type"]).startsWith("text/html")) {
            failure = { status, headers: received, body: "" };
            return;
          }
          const body = new ReadableStream<Uint8Array>({
            start(opened) {
              stream = opened;
            },
            cancel() {
              stream = undefined;
              controller.abort(new Error("The reply is no longer being read"));
            },
          });
          // A real Response would load Node's own second copy of undici, and the libraries read no more than this.
          resolve({ ok: true, status, headers: new Map(), body, json: () => json(body) } as unknown as Response);
        },
        onResponseData(controller, chunk) {
          bytes += chunk.length;
          if (bytes > MAX_REPLY_BYTES)
            return controller.abort(
              new ModelError("rejected", `The reply from ${url.host} went past the limit of 64 MB.`),
            );
          stream?.enqueue(chunk);
          if (!failure) return;
          failure.body += chunk;
          if (failure.body.length > MAX_ERROR_BYTES) controller.abort(new Error("The error has no end"));
        },
        onResponseEnd() {
          if (failure) return fail(undefined);
          signal?.removeEventListener("abort", abort);
          stream?.close();
        },
        onResponseError: (_controller, error) => fail(error),
      },
    );
  });
}
