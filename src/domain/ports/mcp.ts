import type { Json, JsonObject } from "../json.ts";
import type { Definition, Server } from "../mcp.ts";
import type { Problem } from "../parse.ts";

export type ArgumentCheck = (schema: JsonObject, args: unknown) => Problem[];

export interface ListOptions {
  /** Tries a server that has been failing now, without waiting out its backoff. */
  force?: boolean;
  /** Called with the new listing whenever the server says that its tools have changed. Replaces the one before. */
  onChange?(listing: Promise<Definition[]>): Promise<void>;
}

/** Each server is started on first use and kept until `close`. Errors can quote a server, so redact them. */
export interface McpPort {
  /**
   * The fingerprint of the server's command or URL, without its secrets, which are redacted from now on.
   * Starts nothing. Throws if a variable that it needs is not set.
   */
  originOf(server: Server): string;
  /** Asks the server, every time. */
  list(server: Server, options?: ListOptions): Promise<Definition[]>;
  /** Sends the call only if the tool is still as `expected`. Throws `OutcomeUnknown` if it was sent and not answered. */
  call(server: Server, expected: Definition, args: JsonObject, signal: AbortSignal): Promise<Json>;
  argumentCheck(): Promise<ArgumentCheck>;
  close(): Promise<void>;
}
