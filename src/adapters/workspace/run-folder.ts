import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { ReeveError } from "../../domain/errors.ts";
import { inTurn } from "./concurrency.ts";
import { fileError, hasCode, statOf } from "./files.ts";

const TRASH = ".trash-";
const PARTIAL = /^\.partial-(\d+)-/;
const REMOVAL_WAIT_MS = 100;

export function copiesFolder(home: string): string {
  return join(home, "copies");
}

export function runFolder(home: string, runId: string): string {
  if (!/^\w[\w.-]*$/.test(runId)) throw new ReeveError("invalid", `"${runId}" is not a run id.`);
  return join(copiesFolder(home), runId);
}

async function namesIn(folder: string): Promise<string[]> {
  return statOf(folder) ? readdir(folder) : [];
}

export async function listRuns(home: string): Promise<string[]> {
  return (await namesIn(copiesFolder(home))).filter((name) => !name.startsWith(".")).sort();
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

/** Lends a new folder in `parent`, and clears away those that killed processes left there. */
export async function withTemporaryFolder<T>(parent: string, use: (folder: string) => Promise<T>): Promise<T> {
  for (const name of await namesIn(parent)) {
    const owner = PARTIAL.exec(name)?.[1];
    if (owner && !isRunning(Number(owner))) await discard(join(parent, name));
  }
  const folder = join(parent, `.partial-${process.pid}-${randomUUID()}`);
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw fileError("write in", parent, error);
  });
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Builds a folder under another name and then renames it, so one that exists is whole. */
export function buildOnce(folder: string, build: (partial: string) => Promise<void>): Promise<void> {
  return inTurn(folder, async () => {
    if (statOf(folder)) return;
    await withTemporaryFolder(dirname(folder), async (partial) => {
      await build(partial);
      await rename(partial, folder).catch((error: unknown) => {
        // Another process finished first, and its result is as good.
        if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
      });
    });
  });
}

/**
 * Takes a folder away at once and deletes it in a process that may outlive this one. Whatever that
 * process leaves is tried again by the next call.
 */
export async function discard(folder: string): Promise<void> {
  const parent = dirname(folder);
  await rename(folder, join(parent, `${TRASH}${randomUUID()}`)).catch((error: unknown) => {
    if (!hasCode(error, "ENOENT")) throw fileError("remove", folder, error);
  });
  const trash = (await namesIn(parent)).filter((name) => name.startsWith(TRASH)).map((name) => join(parent, name));
  if (trash.length === 0) return;
  // Some package managers make their folders read-only.
  const script = 'rm -rf -- "$@" || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }';
  const child = spawn("/bin/sh", ["-c", script, "sh", ...trash], { cwd: "/", detached: true, stdio: "ignore" });
  await Promise.race([once(child, "exit"), setTimeout(REMOVAL_WAIT_MS, undefined, { ref: false })]);
  child.unref();
}
