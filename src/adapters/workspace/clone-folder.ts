import { execFile } from "node:child_process";
import { mkdir, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { statOf } from "./files.ts";
import { withTemporaryFolder } from "./run-folder.ts";

// Both clone blocks where the file system can, and neither links a file to its original. Times are kept
// because Python's compiled files are valid only for them.
const CP_FLAGS = process.platform === "darwin" ? ["-cRPp"] : ["-a", "--reflink=auto"];

/** Moves in what `to` lacks. What it has is newer, or is the same from before a crash. */
async function moveMissing(from: string, to: string): Promise<void> {
  const existing = statOf(to);
  if (existing && !(existing.isDirectory() && statOf(from)?.isDirectory())) return;
  if (!existing || (await readdir(to)).length === 0) return rename(from, to);
  for (const name of await readdir(from)) await moveMissing(join(from, name), join(to, name));
}

/** Copies a folder by way of a temporary one in `staging`, so no file appears half written. */
export function cloneFolder(from: string, to: string, staging: string): Promise<void> {
  return withTemporaryFolder(staging, async (partial) => {
    const clone = join(partial, "clone");
    await promisify(execFile)("cp", [...CP_FLAGS, from, clone]).catch((cause: unknown) => {
      const reason = /^cp: (.*)/m.exec(messageOf(cause))?.[1] ?? messageOf(cause);
      throw new ReeveError("failed", `Cannot copy ${from}: ${reason}`, { cause });
    });
    await mkdir(join(to, ".."), { recursive: true });
    await moveMissing(clone, to);
  });
}
