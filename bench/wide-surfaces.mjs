// The interfaces that users call. Each opens on a home and a workspace, and takes commands such as "runs show".
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { json, text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createReeve } from "../dist/index.js";
import { here } from "./harness.mjs";

const BIN = here("../dist/bin.js");
const SETS_A_RUN_GOING = /^(plans approve|runs start|runs retry|inbox answer)\b/;
const WORKING = ["queued", "running"];

/** `reeve serve` on a free port. With REEVE_TOKEN in `env`, that is its owner's token. */
export async function serve({ workspace, env }) {
  const args = [BIN, "serve", "--port", "0", "--rate", "100000", "--json"];
  const child = spawn(process.execPath, args, { cwd: workspace, env, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  async function close() {
    child.kill();
    await ended;
  }
  let printed = "";
  for await (const chunk of child.stdout) {
    printed += chunk;
    if (printed.trimEnd().endsWith("}")) return { ...JSON.parse(printed), close };
  }
  throw new Error("The server did not start.");
}

/** Makes calls return when the CLI's do: once the run that they set going has stopped. */
function waiting(send) {
  return async (command, input) => {
    const [group, verb] = command.split(" ");
    let result = await send(group, verb, input);
    if (!SETS_A_RUN_GOING.test(command)) return result;
    do result = await send("runs", "wait", { id: result.id });
    while (WORKING.includes(result.status));
    return result;
  };
}

async function library(place) {
  const reeve = await createReeve(place);
  return { local: true, call: waiting((group, verb, input) => reeve[group][verb](input)), close: () => reeve.close() };
}

/** A third word in a command names the input that has no flag. It is `id` otherwise. */
function argumentsOf(command, input) {
  const [group, verb, positional = "id"] = command.split(" ");
  const flags = Object.entries(input).flatMap(([key, value]) => {
    if (key === positional) return [value];
    if (value === true) return [`--${key}`];
    return [`--${key}`, typeof value === "object" ? JSON.stringify(value) : String(value)];
  });
  return [...(group === "system" ? [] : [group]), verb, ...flags, "--json"];
}

/** A command with no input, such as `--help`, gives text. */
async function cli({ workspace, env }) {
  async function call(command, input) {
    const args = input ? argumentsOf(command, input) : [command];
    const child = spawn(process.execPath, [BIN, ...args], { cwd: workspace, env, stdio: ["ignore", "pipe", "pipe"] });
    const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    const result = input && output ? JSON.parse(output) : output;
    // A run that stopped has another exit code too, and the part judges its status.
    if (code !== 0 && !result.status) throw new Error(`reeve ${command} exited with ${code}: ${errors || output}`);
    return result;
  }
  return { local: true, call, close: async () => {} };
}

async function rest({ workspace, env }) {
  const token = randomBytes(32).toString("hex");
  const { url, pid, close } = await serve({ workspace, env: { ...env, REEVE_TOKEN: token } });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  async function send(group, verb, input) {
    const sent = request(`${url}/v1/${group}/${verb}`, { method: "POST", headers }).end(JSON.stringify(input));
    const [response] = await once(sent, "response");
    const answer = await json(response);
    if (response.statusCode !== 200) throw new Error(`${group} ${verb}: ${answer.detail}`);
    return answer;
  }
  return { pid, url, headers, call: waiting(send), close };
}

/** An MCP caller is an agent. What only a person may do, such as approving, `person` does over REST. */
async function mcp(place) {
  const person = await rest(place);
  const client = new Client({ name: "bench", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
  const requestInit = { headers: { authorization: person.headers.authorization } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${person.url}/mcp?tools=all`), { requestInit }));
  const offered = new Set((await client.listTools()).tools.map(({ name }) => name));
  async function send(group, verb, input) {
    const answer = await client.callTool({ name: `${group}_${verb}`, arguments: input });
    if (answer.isError) throw new Error(`${group} ${verb}: ${answer.content[0].text}`);
    const { results, ...fields } = answer.structuredContent;
    return results ? Object.assign(results, fields) : fields;
  }
  return {
    pid: person.pid,
    person,
    offers: (command) => offered.has(command.split(" ", 2).join("_")),
    call: waiting(send),
    async close() {
      await client.close();
      await person.close();
    },
  };
}

/** `local` says that inputs may name files, and `pid` is the server that does the work. */
export const surfaces = { library, cli, rest, mcp };
