// An MCP server over HTTP, in its own process. The path /N has N tools, each of which returns its name and its key.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { range } from "./meter.mjs";

const inputSchema = { type: "object", properties: { key: { type: "string" } }, required: ["key"] };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "bench", version: "1.0.0" },
  }),
  "tools/list": (_, count) => ({
    tools: range(count).map((n) => ({ name: `tool${n}`, description: `Looks a key up in table ${n}`, inputSchema })),
  }),
  "tools/call": ({ name, arguments: { key } }) => ({ content: [{ type: "text", text: `${name} ${key}` }] }),
};

const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  const { id, method, params } = await json(request);
  if (id === undefined) return response.writeHead(202).end();
  const result = methods[method]?.(params, Number(request.url.slice(1)));
  const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  response.setHeader("content-type", "application/json");
  return response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
});
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on("disconnect", () => process.exit());
