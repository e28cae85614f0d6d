import { existsSync, realpathSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";

const UNREACHABLE = ["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP", "ESRCH", "ENAMETOOLONG"];

/** Undefined for what is missing or closed to this user, and so to their commands too. */
export function ifReachable<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (UNREACHABLE.includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

export function realPath(path: string): string | undefined {
  // Most paths that are asked about are missing, and an exception costs more than a second look.
  return existsSync(path) ? ifReachable(() => realpathSync.native(path)) : undefined;
}

export function statOf(path: string): Stats | undefined {
  return ifReachable(() => statSync(path, { throwIfNoEntry: false }));
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? "/" : `${folder}/`);
}

/** Without relative entries, which would name whatever the current folder holds. */
export function searchPath(path: string | undefined): string[] {
  const folders = (path ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return [...new Set(folders.map((folder) => resolve(folder)))];
}

export function homeOf({ HOME }: Readonly<Record<string, string | undefined>>): string {
  return HOME && isAbsolute(HOME) ? resolve(HOME) : homedir();
}

/** An account with no home folder of its own still needs somewhere for caches. */
export function homeInSandbox(userHome: string): string {
  return (realPath(userHome) ?? "/") === "/" ? "/tmp" : userHome;
}

export function findProgram(name: string, path: string | undefined): string | undefined {
  const candidates = searchPath(path ?? "/usr/bin:/bin").map((folder) => join(folder, name));
  return candidates.find((file) => ((statOf(file)?.mode ?? 0) & 0o111) !== 0);
}
