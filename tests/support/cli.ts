import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { databaseEnv } from "./postgres.ts";
import { bareEnv, until } from "./reeve.ts";
import { scratchFolder, scratchRepository } from "./scratch.ts";

export const BIN = join(import.meta.dirname, "../../dist/bin.js");

/** The built CLI, in a scratch repository with a scratch home. */
export function openCli(files: Record<string, string> = { "a.txt": "one\n" }, extraEnv: Record<string, string> = {}) {
  const workspace = scratchRepository(files);
  const home = scratchFolder();
  const env = { ...bareEnv, REEVE_HOME: home, ...databaseEnv(home), ...extraEnv };

  function launch(program: string, args: string[], more = {}) {
    const child = spawn(program, args, { cwd: workspace, env: { ...env, ...more } });
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, exit: once(child, "close").then(([code]) => code) };
  }

  function begin(...args: string[]) {
    const { child, exit } = launch(process.execPath, [BIN, ...args]);
    const done = Promise.all([exit, text(child.stdout), text(child.stderr)]);
    return { child, done: done.then(([code, stdout, stderr]) => ({ code, stdout, stderr })) };
  }

  async function json(...args: string[]) {
    const { code, stdout } = await begin(...args, "--json").done;
    return { code, value: JSON.parse(stdout) };
  }

  /** In a real pseudo-terminal, through util-linux's `script`. */
  function inTerminal(...args: string[]) {
    const line = [process.execPath, BIN, ...args].map((arg) => `'${arg}'`).join(" ");
    const { child, exit } = launch("script", ["-qefc", `stty cols 120 rows 40; exec ${line}`, "/dev/null"], {
      TERM: "xterm",
      SHELL: "/bin/sh",
    });
    let screen = "";
    let read = 0;
    child.stdout.setEncoding("utf8").on("data", (chunk) => (screen += chunk));
    return {
      exit,
      screen: () => screen,
      async onSeeing(shown: string, keys: string) {
        await until(() => screen.includes(shown, read));
        read = screen.length;
        child.stdin.write(keys);
      },
    };
  }

  const read = (path: string) => readFileSync(join(workspace, path), "utf8");
  return { workspace, home, env, begin, run: (...args: string[]) => begin(...args).done, json, inTerminal, read };
}
