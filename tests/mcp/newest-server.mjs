// A server on the official SDK that speaks only the newest revision of the protocol.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

serveStdio(
  () => {
    const server = new McpServer({ name: "newest", version: "1" });
    server.registerTool("double", { inputSchema: z.object({ value: z.number() }) }, ({ value }) => ({
      content: [{ type: "text", text: String(value * 2) }],
    }));
    return server;
  },
  { legacy: "reject" },
);
