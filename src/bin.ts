#!/usr/bin/env node
import { fileURLToPath } from "node:url";
import type { Reeve, ReeveOptions } from "./services/instance.ts";
import { runCli } from "./surfaces/cli/index.ts";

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
  const remote = connect({ url, token: process.env.REEVE_TOKEN, files: { ...userFiles(process.cwd()), readText } });
  // A receipt is checked offline, against the keys that this machine trusts.
  remote.system.verify = async (input) => {
    const local = await openLocal();
    return local.system.verify(input).finally(local.close);
  };
  return remote;
}

const { REEVE_URL } = process.env;

process.exitCode = await runCli(process.argv.slice(2), {
  consoleFolder: fileURLToPath(new URL("console", import.meta.url)),
  openInstance: async (options) => (await wiring()).openInstance(options),
  // A command with a home of its own, as the tour has, stays on this machine.
  open: (options) => (REEVE_URL && options?.home === undefined ? openRemote(REEVE_URL) : openLocal(options)),
});
