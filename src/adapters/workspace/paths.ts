import { posix } from "node:path";

/** Whether `path` is `folder` or lies in it. Both are normalised, and both absolute or both relative. */
export function isWithin(folder: string, path: string): boolean {
  return folder === "" || path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** The folders above a relative path, outermost first. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let at = path.indexOf("/"); at !== -1; at = path.indexOf("/", at + 1)) parents.push(path.slice(0, at));
  return parents;
}

/** A test for being one of these relative paths or inside one. */
export function underAny(folders: Iterable<string>): (path: string) => boolean {
  const set = new Set(folders);
  return (path) => set.size > 0 && (set.has(path) || parentsOf(path).some((parent) => set.has(parent)));
}

/** Any letter case counts, because the user's file system may not tell the cases apart. */
export function hasReservedName(path: string): boolean {
  return /(^|\/)\.(git|reeve)(\/|$)/i.test(path);
}

/** From a path relative to the repository's top to one relative to the workspace, which is at `prefix`. */
export function fromTop(prefix: string, path: string): string {
  return prefix === "" ? path : posix.relative(`/${prefix}`, `/${path}`);
}

export function toTop(prefix: string, path: string): string {
  return posix.join(prefix, path);
}

export function escapes(path: string): boolean {
  return path === ".." || path.startsWith("../") || path.startsWith("/");
}
