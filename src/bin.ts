#!/usr/bin/env node
import { runCli } from "./surfaces/cli/index.ts";

// The wiring loads on first use, so that --help and usage errors open nothing.
process.exitCode = await runCli(process.argv.slice(2), async (options) => {
  const { openReeve } = await import("./wiring.ts");
  return openReeve("cli", { takeUpRuns: false, ...options });
});
