#!/usr/bin/env node
import { runCli } from "./surfaces/cli/index.ts";

// The wiring loads on first use, so that --help and usage errors open nothing.
const wiring = (): Promise<typeof import("./wiring.ts")> => import("./wiring.ts");

process.exitCode = await runCli(process.argv.slice(2), {
  openInstance: async (options) => (await wiring()).openInstance(options),
  async open(options) {
    const { asLocal, openInstance } = await wiring();
    return asLocal(await openInstance({ takeUpRuns: false, ...options }), "cli");
  },
});
