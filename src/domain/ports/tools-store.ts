import type { KnownTool } from "../mcp.ts";

export interface ServerKey {
  orgId: string;
  /** Null for a server of the user's own config, which every project shares. */
  projectId: string | null;
  server: string;
}

interface KnownServer {
  /** The fingerprint of the command or URL that was last tried. */
  origin: string;
  /** The fingerprint of the config's choice among its tools. */
  choice: string;
  /** Set while it has never given a listing, and is too slow to try before every run. */
  failure?: { message: string; retryAt: number };
}

export interface ToolReads {
  server(key: ServerKey): Promise<KnownServer | undefined>;
  /** By name. */
  ofServer(key: ServerKey): Promise<KnownTool[]>;
  get(key: ServerKey, name: string): Promise<KnownTool | undefined>;
  /** The projects that are offered a tool of this name. */
  projectsWith(orgId: string, name: string): Promise<(string | null)[]>;
}

export interface ToolStore extends ToolReads {
  putServer(key: ServerKey, server: KnownServer): Promise<void>;
  put(key: ServerKey, tool: KnownTool): Promise<void>;
}
