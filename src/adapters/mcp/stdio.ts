import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { messageOf } from "../../domain/errors.ts";
import type { Launch } from "../../domain/mcp.ts";

/**
 * Outlives Reeve. Its input is a lifeline: when Reeve closes it, or dies, the server gets a moment to
 * end by itself, and then its process group is ended. Processes that left the group are found, where
 * there is a /proc, by the tag in their environment.
 */
const WATCHDOG = `
read -r _
group=$1 tag=$2
linger() { for _ in 1 2 3 4 5 6 7 8 9 10; do kill -s 0 -- "$1" || return; sleep 0.05; done; }
signal() {
  kill -s "$1" -- "-$group"
  for file in $(grep -lsxzF "REEVE_SERVER_TAG=$tag" /proc/[0-9]*/environ); do
    file=\${file#/proc/}
    kill -s "$1" "\${file%/environ}"
  done
}
linger "$group"
signal TERM
linger "-$group"
signal KILL`;

const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const STDERR_CHARS = 8000;

/** In place of the SDK's own, which ends only the process that it started, and keeps its host alive. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server wrote there. With `pid`, it is how the SDK knows a stdio transport. */
  stderr = "";
  pid: number | undefined;
  /** Why the server is gone, if it went by itself. */
  ending: string | undefined;

  readonly #launch: Extract<Launch, { transport: "stdio" }>;
  #child: ChildProcessWithoutNullStreams | undefined;
  #endTree: (() => Promise<unknown>) | undefined;
  #closed: Promise<void> | undefined;

  constructor(launch: Extract<Launch, { transport: "stdio" }>) {
    this.#launch = launch;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd = "." } = this.#launch;
    if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
    const tag = randomUUID();
    const child = spawn(command, args, { cwd, env: { ...env, REEVE_SERVER_TAG: tag }, detached: true });
    if (child.pid === undefined) {
      const [error] = await once(child, "error");
      const hint = command.includes(" ") ? "; its arguments belong in args" : "";
      throw error.code === "ENOENT" ? new Error(`the program "${command}" was not found${hint}`) : error;
    }
    const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "reeve", String(child.pid), tag], {
      cwd: "/",
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    const treeEnded = new Promise((resolve) => watchdog.once("exit", resolve).once("error", resolve));
    this.pid = child.pid;
    this.#child = child;
    this.#endTree = () => {
      watchdog.ref();
      watchdog.stdin.destroy();
      return treeEnded;
    };
    this.#listen(child);
    for (const handle of [child, watchdog]) handle.unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr, watchdog.stdin]) (pipe as Socket).unref();
  }

  #listen(child: ChildProcessWithoutNullStreams): void {
    const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
    const end = (why: string): void => {
      if (!this.#closed) this.ending = why;
      void this.close();
    };
    child.stdout.on("data", (chunk: Buffer) => {
      try {
        buffer.append(chunk);
      } catch (error) {
        return end(`its reply was too large (${messageOf(error)})`);
      }
      this.#deliver(buffer);
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_CHARS);
    });
    child.stdin.on("error", (error) => this.onerror?.(error));
    child.once("exit", (code, signal) => end(signal ? `it was ended by ${signal}` : `it exited with code ${code}`));
  }

  #deliver(buffer: ReadBuffer): void {
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch (cause) {
        // Servers log to standard output more often than they should. One bad line spoils no other.
        this.onerror?.(new Error(messageOf(cause), { cause }));
      }
    }
  }

  /** True from the moment that nothing more can be sent, which is before `onclose`. */
  get closing(): boolean {
    return this.#closed !== undefined;
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.#child || this.closing) throw new Error(this.ending ?? "it is not running");
    this.#child.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  /** Replies that were already written are still read while the tree is ended. */
  async #close(): Promise<void> {
    this.#child?.stdin.destroy();
    await this.#endTree?.();
    this.#child?.stdout.destroy();
    this.#child?.stderr.destroy();
    this.onclose?.();
  }
}
