import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { userInfo } from "node:os";
import { setImmediate, setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { ReeveError } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/system.ts";

export const systemClock: Clock = {
  now: Date.now,
  sleep: (ms, signal) => setTimeout(ms, undefined, { signal }),
  every(ms, tick) {
    const timer = setInterval(tick, ms).unref();
    return () => clearInterval(timer);
  },
  nextTurn: () => setImmediate(),
};

// Crockford's alphabet: nothing that is misread when an id is typed from a screen.
const ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz";

export function randomId(prefix: string): string {
  return `${prefix}_${Array.from(randomBytes(12), (byte) => ID_LETTERS[byte % 32]).join("")}`;
}

/** The account that this process runs as. */
export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a number that has no name.
    return `uid-${process.getuid?.()}`;
  }
}

export async function gitVersion(): Promise<string> {
  try {
    return (await promisify(execFile)("git", ["--version"])).stdout.trim();
  } catch (cause) {
    throw new ReeveError("failed", "git is not on PATH. Reeve needs it for every workspace, plain folders too.", {
      cause,
    });
  }
}
