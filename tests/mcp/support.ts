import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Reeve } from "../../src/index.ts";
import { bareEnv, execute } from "../support/reeve.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const SERVER = join(import.meta.dirname, "server.mjs");

const packaged = (name: string) =>
  join(import.meta.dirname, `../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

export const real = (name: string, ...args: string[]) => ({
  command: process.execPath,
  args: [packaged(name), ...args],
});

export const definition = (name: string, more = {}) => ({
  name,
  description: `Does ${name}`,
  inputSchema: { type: "object", properties: { act: { type: "string" } }, additionalProperties: false },
  ...more,
});

export const reading = { annotations: { readOnlyHint: true, openWorldHint: false } };

export function testServer(tools: object[] = [definition("send"), definition("look", reading)], ...flags: string[]) {
  const folder = scratchFolder(Object.fromEntries(flags.map((flag) => [flag, ""])));
  const lines = (file: string) =>
    existsSync(join(folder, file)) ? readFileSync(join(folder, file), "utf8").trim().split("\n") : [];
  const offer = (offered: object[]) => writeFiles(folder, { "tools.json": JSON.stringify(offered) });
  offer(tools);
  return {
    folder,
    offer,
    config: { command: process.execPath, args: [SERVER, folder] },
    calls: () => lines("calls"),
    pids: () => lines("pids").map(Number),
  };
}

export function isAlive(pid: number) {
  return /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout);
}

export function launch(args: string[], env: object) {
  const child = spawn(process.execPath, args, { env: { ...bareEnv, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

/** The real server-everything over streamable HTTP. */
export async function everythingOverHttp(port?: number) {
  const free = createServer().listen(port ?? 0, "127.0.0.1");
  await once(free, "listening");
  const chosen = (free.address() as AddressInfo).port;
  await once(free.close(), "close");
  const child = launch([packaged("everything"), "streamableHttp"], { PORT: chosen });
  child.stdout.resume();
  for await (const chunk of child.stderr.iterator({ destroyOnReturn: false })) if (/listening/.test(chunk)) break;
  return { child, port: chosen, url: `http://127.0.0.1:${chosen}/mcp` };
}

export const callTool = (reeve: Reeve, tool: string, params = {}) => execute(reeve, [{ id: "it", tool, params }]);

export async function outcomeOf(reeve: Reeve, tool: string, params = {}) {
  const { id } = await callTool(reeve, tool, params);
  return (await reeve.runs.events({ id })).findLast(({ type }) => type === "call:end");
}
