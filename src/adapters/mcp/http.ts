import {
  type FetchLike,
  isJSONRPCRequest,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { Agent, buildConnector, fetch } from "undici";
import type { Launch } from "../../domain/mcp.ts";
import { STREAM_LOST } from "./results.ts";

const GOODBYE_MS = 1000;
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

/** A stream that only waits for notifications must not keep the process alive. */
function backgroundAgent(maxResponseSize: number | undefined): Agent {
  const connect = buildConnector({});
  return new Agent({
    // Each request has its own timeout.
    headersTimeout: 0,
    bodyTimeout: 0,
    maxResponseSize,
    connect: (options, done) =>
      connect(options, (...result) => {
        const [, socket] = result;
        if (socket) socket.ref = socket.unref().unref;
        done(...result);
      }),
  });
}

/** The SDK leaves a request waiting for its timeout when its stream ends with no answer. */
class WatchedTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || !message.method.startsWith("tools/")) return super.send(message, options);
    const error = { code: STREAM_LOST, message: "the connection ended before it answered" };
    return super.send(message, {
      ...options,
      onRequestStreamEnd: () => {
        options?.onRequestStreamEnd?.();
        // A request that has its answer ignores a second one.
        this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
      },
    });
  }
}

export function openHttp(launch: Exclude<Launch, { transport: "stdio" }>): {
  transport: Transport;
  end(): Promise<void>;
} {
  // The older transport sends every answer down one response.
  const dispatcher = backgroundAgent(launch.transport === "sse" ? undefined : MAX_ANSWER_BYTES);
  const options = {
    requestInit: { headers: launch.headers },
    fetch: ((url: string | URL, init: object) => fetch(url, { ...init, dispatcher })) as unknown as FetchLike,
  };
  const url = new URL(launch.url);
  const transport =
    launch.transport === "sse"
      ? new SSEClientTransport(url, options)
      : new WatchedTransport(url, {
          ...options,
          reconnectionScheduler(reconnect, delayMs) {
            const timer = setTimeout(reconnect, delayMs).unref();
            return () => clearTimeout(timer);
          },
        });
  return {
    transport,
    async end() {
      const impatience = setTimeout(() => void transport.close(), GOODBYE_MS);
      // A server that is gone has no session left to end.
      if ("terminateSession" in transport) await Promise.allSettled([transport.terminateSession()]);
      clearTimeout(impatience);
      await transport.close();
      await dispatcher.destroy();
    },
  };
}
