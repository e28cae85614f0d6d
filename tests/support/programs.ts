import { spawnSync } from "node:child_process";
import { postgresProgram } from "./postgres.ts";

/** Whether a system program works. Its suites skip without it, except in CI, where that is a failure. */
export function works(program: string, args: string[]) {
  if (spawnSync(program, args).status === 0) return true;
  if (process.env.CI) throw new Error(`${program} is missing or does not work, and CI must run its tests`);
  console.warn(`Skipped the tests that need ${program}: it is missing or does not work here.`);
  return false;
}

export const hasSandbox = works("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]);
export const hasTerminal = works("script", ["-qec", "true", "/dev/null"]);
export const hasPostgres = works(postgresProgram("initdb"), ["--version"]);
