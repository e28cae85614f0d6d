import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { createSandbox, type SandboxOptions } from "../../src/adapters/sandbox/index.ts";
import type { CommandRequest } from "../../src/domain/ports/sandbox.ts";
import type { CommandView } from "../../src/domain/ports/workspace.ts";
import { scratchFolder } from "../support/scratch.ts";

export function viewOf(folder: string, access: "read" | "write" | "scratch" = "write"): CommandView {
  return { mounts: [{ from: folder, at: folder, access }], masked: [], cwd: folder };
}

/** A sandbox for a made-up user, with an empty home folder and one folder to work in. */
export function setUp(options: Partial<SandboxOptions> & { sandboxed?: boolean } = {}) {
  const folder = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), ...options.env };
  const sandbox = createSandbox({ home: scratchFolder(), ...options, env });
  const run = (line: string, request: Partial<CommandRequest> & { view?: CommandView } = {}) =>
    sandbox.run({
      runId: "run-1",
      line,
      args: [],
      place:
        options.sandboxed === false
          ? { sandboxed: false, cwd: folder }
          : { sandboxed: true, view: request.view ?? viewOf(folder) },
      hosts: [],
      timeoutMs: 50_000,
      signal: new AbortController().signal,
      ...request,
    });
  const output = async (...args: Parameters<typeof run>) => (await run(...args)).output;
  return { folder, sandbox, run, output };
}

/** A `sleep` that no other test runs, and a count of the processes that run it. */
export function uniqueSleep() {
  const seconds = `100.${Math.floor(Math.random() * 1e9)}`;
  const isIt = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { sleep: `sleep ${seconds}`, running: () => readdirSync("/proc").filter(isIt).length };
}

/** Returns the port of a loopback server that lasts for the test. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}
