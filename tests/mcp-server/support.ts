import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { BIN } from "../support/cli.ts";
import { startServer } from "../support/server.ts";

export type Revision = "auto" | "legacy";

async function open(transport: Transport, mode: Revision) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  onTestFinished(() => client.close());
  expect(client.getNegotiatedProtocolVersion()).toBe(mode === "auto" ? "2026-07-28" : "2025-11-25");
  async function call(name: string, args: Record<string, unknown> = {}, options = {}) {
    const { structuredContent } = await client.callTool({ name, arguments: args }, options);
    return JSON.parse(JSON.stringify(structuredContent));
  }
  return { client, call, names: async () => (await client.listTools()).tools.map(({ name }) => name) };
}

export function overHttp({ url, token }: { url: string; token: string }, query = "", mode: Revision = "auto") {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return open(new StreamableHTTPClientTransport(new URL(`${url}/mcp${query}`), { requestInit }), mode);
}

export function overStdio(cli: { workspace: string; env: object }, flags: string[] = [], mode: Revision = "auto") {
  const env = cli.env as Record<string, string>;
  const command = { command: process.execPath, args: [BIN, "mcp", ...flags], cwd: cli.workspace, env };
  return open(new StdioClientTransport(command), mode);
}

export const WRITE_PLAN = {
  summary: "Write b.txt",
  tasks: [{ id: "write", tool: "write_file", params: { path: "b.txt", content: "two\n" } }],
};

/** A server whose one project is its workspace. */
export async function serveProject(setup?: Parameters<typeof startServer>[0]) {
  const server = await startServer(setup);
  await server.reeve.projects.create({ name: "Shop", folder: server.workspace });
  return server;
}
