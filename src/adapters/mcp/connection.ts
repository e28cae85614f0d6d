import { Client, ProtocolError, SdkError, SdkErrorCode, type Tool } from "@modelcontextprotocol/client";
import { messageOf } from "../../domain/errors.ts";
import { fingerprint, type Json, type JsonObject } from "../../domain/json.ts";
import type { Definition, Launch, Server } from "../../domain/mcp.ts";
import { OutcomeUnknown } from "../../domain/ports/tool.ts";
import { definitionOf, outputOf, STREAM_LOST } from "./results.ts";
import { ProcessTransport } from "./stdio.ts";

/** One session with a server. */
export interface Connection {
  isOpen(): boolean;
  list(): Promise<Definition[]>;
  call(expected: Definition, args: JsonObject, signal: AbortSignal): Promise<Json>;
  /** Ends it once the calls in flight have their answers. */
  retire(): Promise<void>;
}

/** A failure to start or to list, and whether trying again at once could help. */
export class Unavailable extends Error {
  readonly transient: boolean;

  constructor(message: string, transient: boolean, cause: unknown) {
    super(message, { cause });
    this.transient = transient;
  }
}

export interface Opening {
  server: Server;
  launch: Launch;
  /** Ends the connection, at whatever stage it is. */
  signal: AbortSignal;
  /** Is handed the work of ending it, so that it can be waited for. */
  track(ending: Promise<void>): void;
  onListChanged(): void;
}

const MAX_TOOLS = 2000;
const STDERR_LINES = 12;

function causesOf(error: unknown): (Error & { code?: unknown; status?: unknown })[] {
  return error instanceof Error ? [error, ...causesOf(error.cause)] : [];
}

function timedOut(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

function statusOf(error: unknown): number {
  return Number(causesOf(error).find(({ status }) => status)?.status ?? 0);
}

/** A gateway passes on its own client's errors: a timeout, or the loss of the server behind it. */
function isLostUpstream({ code, message }: ProtocolError): boolean {
  return code === -32_001 || (code === -32_000 && /connection closed/i.test(message));
}

/** The server answered, turned the request away, or was never reached. */
function isDefinite(error: unknown): boolean {
  if (error instanceof ProtocolError) return error.code !== STREAM_LOST && !isLostUpstream(error);
  const status = statusOf(error);
  const unreached = causesOf(error).some(({ code }) => code === "ECONNREFUSED" || code === "ENOTFOUND");
  return (status >= 400 && status < 500 && status !== 408) || unreached;
}

function explain(error: unknown, timeoutMs: number, process: ProcessTransport | undefined): string {
  const status = statusOf(error);
  if (status === 401 || status === 403) return `it refused the credentials (HTTP ${status}); check its headers`;
  if (timedOut(error)) return `it did not answer within ${timeoutMs / 1000} s`;
  if (!process?.ending) return `${messageOf(causesOf(error).at(-1) ?? error)}${status ? ` (HTTP ${status})` : ""}`;
  const lastWords = process.stderr.trim().split("\n").slice(-STDERR_LINES).join("\n");
  return lastWords ? `${process.ending}, after writing: ${lastWords}` : process.ending;
}

async function open(opening: Opening, mode: "auto" | "legacy"): Promise<Connection> {
  const { server, launch, signal, onListChanged } = opening;
  const link = launch.transport === "stdio" ? inProcess(launch) : (await import("./http.ts")).openHttp(launch);
  signal.throwIfAborted();
  const process = link.transport instanceof ProcessTransport ? link.transport : undefined;
  const client = new Client(
    { name: "reeve", version: "1" },
    {
      versionNegotiation: { mode },
      listMaxPages: MAX_TOOLS,
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onListChanged } },
    },
  );
  const calls = new Set<Promise<unknown>>();
  let listed: Definition[] | undefined;
  let usable = true;
  let ended: Promise<void> | undefined;

  function end(): Promise<void> {
    usable = false;
    signal.removeEventListener("abort", end);
    ended ??= link.end();
    opening.track(ended);
    return ended;
  }
  signal.addEventListener("abort", end);

  function unavailable(error: unknown, timeoutMs: number): Unavailable {
    const hopeless = timedOut(error) || [401, 403].includes(statusOf(error)) || (process && !process.pid);
    return new Unavailable(explain(error, timeoutMs, process), !hopeless, error);
  }

  async function list(): Promise<Definition[]> {
    // A server that takes one request at a time lists only after the call that it is working on.
    const timeout = calls.size > 0 ? server.timeoutMs + server.startTimeoutMs : server.startTimeoutMs;
    const { tools } = await client.listTools(undefined, { timeout, cacheMode: "bypass" }).catch((error) => {
      throw unavailable(error, timeout);
    });
    const wanted = tools.filter(({ name }) => (server.only?.includes(name) ?? true) && !server.except.includes(name));
    if (wanted.length > MAX_TOOLS)
      throw new Unavailable(`it has over ${MAX_TOOLS} tools; name those that you need in its tools list`, false, null);
    listed = [...new Map(wanted.map((tool) => [tool.name, definitionOf(tool)])).values()];
    return listed;
  }

  async function call(expected: Definition, args: JsonObject, abort: AbortSignal): Promise<Json> {
    const { name, inputSchema } = expected;
    const live = (listed ?? (await list())).find((tool) => tool.name === name);
    if (fingerprint(live) !== fingerprint(expected))
      throw new Error(`${server.name}.${name} changed after the call was judged, so the call was not sent.`);
    // Without the output schema: a write whose answer does not fit it has still happened.
    const toolDefinition = { name, inputSchema } as Tool;
    const sent = client.callTool(
      { name, arguments: args },
      { signal: abort, timeout: server.timeoutMs, toolDefinition },
    );
    calls.add(sent);
    const result = await sent
      .catch((error) => {
        const reason = explain(error, server.timeoutMs, process);
        if (!isDefinite(error))
          throw new OutcomeUnknown(`The server "${server.name}" was sent the call, but ${reason}.`);
        // An error in an answer does not say how far the call got.
        const how = error instanceof ProtocolError ? "answered with an error" : "did not take the call";
        throw new Error(`The server "${server.name}" ${how}: ${reason}`);
      })
      .finally(() => calls.delete(sent));
    return outputOf(result);
  }

  try {
    await client.connect(link.transport, { timeout: server.startTimeoutMs, signal });
  } catch (error) {
    await end();
    throw unavailable(error, server.startTimeoutMs);
  }
  client.onclose = () => void end();
  return {
    isOpen: () => usable && !process?.closing,
    list,
    call,
    async retire() {
      usable = false;
      const drained = Promise.allSettled(calls).then(end);
      if (calls.size === 0) await drained;
    },
  };
}

function inProcess(launch: Extract<Launch, { transport: "stdio" }>): {
  transport: ProcessTransport;
  end(): Promise<void>;
} {
  const transport = new ProcessTransport(launch);
  return { transport, end: () => transport.close() };
}

/** Some programs exit or hang when asked for the newest revision, so one is asked only if it refuses the older. */
export async function connect(opening: Opening): Promise<Connection> {
  const { transport } = opening.launch;
  try {
    return await open(opening, transport === "http" ? "auto" : "legacy");
  } catch (error) {
    if (transport === "stdio" && causesOf(error)[1] instanceof ProtocolError) return open(opening, "auto");
    throw error;
  }
}
