// An MCP server that misbehaves on request. It reads its tools from, and notes what it does in, the folder that it is given.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const [folder, transport] = process.argv.slice(2);
const has = (flag) => existsSync(join(folder, flag));
const note = (file, line) => appendFileSync(join(folder, file), `${line}\n`);
const text = (value) => ({ content: [{ type: "text", text: value }] });
const write = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

note("pids", process.pid);
if (has("broken")) {
  console.error(`cannot log in with ${process.env.API_TOKEN}`);
  process.exit(3);
}
if (has("stubborn")) {
  const forever = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)";
  for (const detached of [false, process.platform === "linux"])
    note("pids", spawn(process.execPath, ["-e", forever], { detached, stdio: "ignore" }).pid);
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}

function list(cursor = "0") {
  if (has("fail-once")) {
    rmSync(join(folder, "fail-once"));
    return { error: { code: -32603, message: "not ready" } };
  }
  const tools = JSON.parse(readFileSync(join(folder, "tools.json"), "utf8"));
  const end = Number(cursor) + 2;
  return { result: { tools: tools.slice(end - 2, end), nextCursor: end < tools.length ? String(end) : undefined } };
}

function call({ name, arguments: args }) {
  note("calls", name);
  if (args.act === "exit") process.exit(1);
  if (args.act === "hang") return undefined;
  if (args.act === "relay a timeout") return { error: { code: -32001, message: "Request timed out" } };
  if (args.act === "relay a loss") return { error: { code: -32000, message: "Connection closed" } };
  if (args.act === "announce") write({ method: "notifications/tools/list_changed" });
  return { result: args.act === "fail" ? { ...text("no such channel"), isError: true } : text(`${name} done`) };
}

function answer({ method, params = {} }) {
  if (method === "tools/list") return list(params.cursor);
  if (method === "tools/call") return call(params);
  if (method !== "initialize") return { error: { code: -32601, message: "no such method" } };
  const capabilities = { tools: { listChanged: true } };
  return {
    result: { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: "test", version: "1" } },
  };
}

if (transport === "http") {
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${process.env.API_TOKEN}`) return response.writeHead(401).end();
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = await json(request);
    if (message.id === undefined) return response.writeHead(202).end();
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(": working\n\n", () =>
      response.end(`data: ${JSON.stringify({ jsonrpc: "2.0", id: message.id, ...answer(message) })}\n\n`),
    );
  });
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));
} else {
  console.log("A line that is not JSON");
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    const reply = message.id !== undefined && !has("mute") && answer(message);
    if (reply) write({ id: message.id, ...reply });
  }
}
