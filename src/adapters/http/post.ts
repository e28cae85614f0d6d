import type { buildConnector, Dispatcher } from "undici";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { HttpAnswer } from "../../domain/ports/webhooks.ts";
import type { Env } from "../models/endpoint.ts";
import { proxiesFor } from "./proxies.ts";
import { retryAfterMs } from "./retry-after.ts";

export interface Post {
  url: URL;
  headers: Record<string, string>;
  body: string | Uint8Array;
  timeoutMs: number;
  signal: AbortSignal;
  /** Its proxy settings are honoured. */
  env: Env;
  connect?: buildConnector.BuildOptions;
}

const MAX_ANSWER_BYTES = 4096;

async function agentFor({ url, env, connect, timeoutMs }: Post, signal: AbortSignal): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import("undici");
  // A socket that is still connecting outlives its agent, unless it has the signal too.
  const options = { connect: { autoSelectFamily: true, timeout: timeoutMs, signal, ...connect } };
  const proxies = proxiesFor(url.href, env);
  if (!proxies) return new Agent(options);
  const tls = { requestTls: options.connect, proxyTls: { timeout: timeoutMs, signal } };
  return new EnvHttpProxyAgent({ ...options, ...tls, ...proxies });
}

/** One request, with no redirect and no retry. Nothing of it is left open afterwards, so it keeps no process alive. */
export async function post(request: Post): Promise<HttpAnswer> {
  const { url, headers, body, timeoutMs } = request;
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = AbortSignal.any([request.signal, deadline]);
  let agent: Dispatcher | undefined;
  try {
    agent = await agentFor(request, signal);
    const path = url.pathname + url.search;
    const response = await agent.request({ origin: url.origin, path, method: "POST", headers, body, signal });
    const status = response.statusCode;
    // The status says all of a success, so a body that never ends cannot undo one.
    const text = status < 300 ? "" : await startOf(response.body);
    response.body.on("error", () => {}).destroy();
    return { status, text, retryAfterMs: retryAfterMs(response.headers["retry-after"]) };
  } catch (error) {
    if (error instanceof ReeveError) throw error;
    let reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    if (deadline.aborted) reason = `it took over ${timeoutMs / 1000} seconds`;
    else if (signal.aborted) reason = "Reeve closed while it waited";
    throw new ReeveError("failed", `No answer from ${url.origin}: ${reason}.`, { cause: error });
  } finally {
    await agent?.destroy();
  }
}

async function startOf(body: AsyncIterable<Buffer>): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= MAX_ANSWER_BYTES) break;
  }
  return bytes.toString("utf8", 0, MAX_ANSWER_BYTES);
}
