import { randomUUID } from "node:crypto";
import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats } from "node:fs";
import { readFile, rename, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { getSystemErrorMap } from "node:util";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { parentsOf } from "./paths.ts";

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

export function isAbsence(error: unknown): boolean {
  return hasCode(error, "ENOENT", "ENOTDIR");
}

/** Names the file and the system's reason. A full disk is the machine's fault; a permission is the input's. */
export function fileError(doing: string, path: string, cause: unknown): ReeveError {
  if (cause instanceof ReeveError) return cause;
  const errno = cause instanceof Error && "errno" in cause ? Number(cause.errno) : 0;
  const reason = getSystemErrorMap().get(errno)?.[1] ?? messageOf(cause);
  const code = hasCode(cause, "EACCES", "EPERM", "ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG") ? "invalid" : "failed";
  return new ReeveError(code, `Cannot ${doing} ${path}: ${reason}.`, { cause });
}

/** Does not follow a final link. Synchronous, as that is several times faster over many files. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw fileError("read", path, error);
  }
}

/** The first folder above `path` that is really a link or a file, if any is. */
export function obstacleAbove(root: string, path: string): string | undefined {
  return parentsOf(path).find((parent) => statOf(join(root, parent))?.isDirectory() === false);
}

/** The file or link at a relative path, unless it lies behind a link. */
export function fileAt(root: string, path: string): Stats | undefined {
  if (obstacleAbove(root, path) !== undefined) return undefined;
  const stats = statOf(join(root, path));
  return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
}

/** Resolves links as far as the path exists. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!isAbsence(error) && !hasCode(error, "ELOOP")) throw fileError("read", path, error);
    return join(realPathOf(dirname(path)), basename(path));
  }
}

export async function textIfPresent(path: string): Promise<string | undefined> {
  try {
    return await readFile(path, "utf8");
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw fileError("read", path, error);
  }
}

/** Writes one of Reeve's own records, so that a reader or a crash sees all of it or none. */
export async function writeRecord(path: string, text: string): Promise<void> {
  const partial = `${path}.${randomUUID()}`;
  await writeFile(partial, text);
  await rename(partial, path);
}

export async function removeIfEmpty(folder: string): Promise<boolean> {
  try {
    await rmdir(folder);
    return true;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return true;
    if (hasCode(error, "ENOTEMPTY", "EEXIST", "ENOTDIR", "EBUSY")) return false;
    throw fileError("remove", folder, error);
  }
}

/** Removes the folders that deleting these files left empty, except those that `keep` names. */
export async function pruneFolders(
  root: string,
  deleted: readonly string[],
  keep: (folder: string) => boolean,
): Promise<void> {
  const deepestFirst = [...new Set(deleted.flatMap(parentsOf))].sort((a, b) => b.length - a.length);
  for (const folder of deepestFirst) {
    if (!keep(folder) && obstacleAbove(root, folder) === undefined) await removeIfEmpty(join(root, folder));
  }
}

const PAUSE_EVERY_MS = 10;

/** For a long loop of synchronous calls: awaiting what it returns lets other work have a turn now and then. */
export function pacer(): () => Promise<void> {
  let paused = performance.now();
  return async () => {
    if (performance.now() - paused <= PAUSE_EVERY_MS) return;
    await setImmediate();
    paused = performance.now();
  };
}

/**
 * Visits everything under `root`, parents first, never through a link. `visit` says whether to enter a
 * folder. A folder that this user cannot list goes to `onDenied`, or else is an error.
 */
export async function walk(
  root: string,
  visit: (path: string, entry: Dirent) => boolean,
  onDenied?: (folder: string) => void,
): Promise<void> {
  const folders = [""];
  const pace = pacer();
  for (const folder of folders) {
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(join(root, folder), { withFileTypes: true });
    } catch (error) {
      if (onDenied && hasCode(error, "EACCES", "EPERM")) onDenied(folder);
      else if (!isAbsence(error)) throw fileError("read the folder", join(root, folder), error);
    }
    for (const entry of entries) {
      const path = folder === "" ? entry.name : `${folder}/${entry.name}`;
      if (visit(path, entry) && entry.isDirectory()) folders.push(path);
    }
    await pace();
  }
}
