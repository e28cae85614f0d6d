#!/usr/bin/env node
import { existsSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { resolveHome } from "./adapters/settings/home.ts";
import type { Reeve, ReeveOptions } from "./services/instance.ts";

type CachingModule = typeof Module & { enableCompileCache?(folder: string): unknown };

// Node 22 and later can keep compiled code. It stays in the home, where no other user or sandboxed command can change it.
const home = resolveHome(process.env);
if (existsSync(home)) (Module as CachingModule).enableCompileCache?.(join(home, "compile-cache"));
const { runCli } = await import("./surfaces/cli/index.ts");

// The wiring loads on first use, so that --help and usage errors open nothing.
const wiring = (): Promise<typeof import("./wiring.ts")> => import("./wiring.ts");

async function openLocal(options?: ReeveOptions): Promise<Reeve> {
  const { asLocal, openInstance } = await wiring();
  return asLocal(await openInstance({ takeUpRuns: false, ...options }), "cli");
}

async function openRemote(url: string): Promise<Reeve> {
  const [{ connect }, { readText, userFiles }] = await Promise.all([
    import("./surfaces/remote/client.ts"),
    import("./adapters/settings/documents.ts"),
  ]);
  return connect({ url, token: process.env.REEVE_TOKEN, files: { ...userFiles(process.cwd()), readText } });
}

const { REEVE_URL } = process.env;

process.exitCode = await runCli(process.argv.slice(2), {
  consoleFolder: fileURLToPath(new URL("console", import.meta.url)),
  openInstance: async (options) => (await wiring()).openInstance(options),
  verify: async (input) => (await wiring()).verifyHere(input),
  // A command with a home of its own, as the tour has, stays on this machine.
  open: (options) => (REEVE_URL && options?.home === undefined ? openRemote(REEVE_URL) : openLocal(options)),
});
