import { readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { ResolvedPath } from "../../domain/ports/workspace.ts";
import { isPending } from "./dependencies.ts";
import { statOf } from "./files.ts";
import { hasReservedName, isWithin } from "./paths.ts";
import type { Place } from "./place.ts";

/** A workspace's files by the paths that the user and sandboxed commands know them by. */
export interface Layout {
  top: string;
  /** The workspace's own folder: `top`, or one inside it. */
  folder: string;
  home: string;
  /** Absent in read-only mode. */
  place: Place | undefined;
  /** Takes a path relative to `folder`. */
  isSecret(path: string): boolean;
}

const MAX_LINKS = 40;
const MAX_PATH_CHARS = 4096;
const MAX_NAMES_SUGGESTED = 20;

/** Where the file that is known by this absolute path really is. */
export function hostPath({ top, place }: Layout, path: string): string {
  if (!place || !isWithin(top, path)) return path;
  const inner = relative(top, path);
  const dependency = place.dependencies.find((candidate) => isWithin(candidate.path, inner));
  return dependency && isPending(place, dependency)
    ? join(dependency.from, relative(dependency.path, inner))
    : join(place.tree, inner);
}

/**
 * Follows links one name at a time, as the kernel would for a sandboxed command: a link to the user's
 * folder leads into the copy. Unlike `realpath`, it also follows a link whose target does not exist.
 */
export function followLinks(layout: Layout, path: string): string {
  const names = path.split("/").reverse();
  let current = isAbsolute(path) ? "/" : layout.folder;
  let links = 0;
  for (let name = names.pop(); name !== undefined; name = names.pop()) {
    current = asSpelled(layout, current, name);
    if (current === layout.place?.tree) current = layout.top;
    const host = hostPath(layout, current);
    if (!isLink(layout, current, host)) continue;
    if (++links > MAX_LINKS) throw new ReeveError("invalid", `${path} leads into a loop of links.`);
    const target = readlinkSync(host);
    names.push(...target.split("/").reverse());
    current = isAbsolute(target) ? "/" : dirname(current);
  }
  return current;
}

/** A name made on a Mac often has each accent as a character of its own, which nobody types and no model repeats. */
function asSpelled(layout: Layout, folder: string, name: string): string {
  const spellings = [...new Set([name, name.normalize("NFC"), name.normalize("NFD")])].map((one) => join(folder, one));
  const inDoubt = spellings.length > 1 && isWithin(layout.top, folder);
  return (inDoubt && spellings.find((path) => statOf(hostPath(layout, path)))) || join(folder, name);
}

function isLink(layout: Layout, path: string, host: string): boolean {
  try {
    return statOf(host)?.isSymbolicLink() === true;
  } catch (error) {
    // A path in someone else's folder is judged as outside, which says more than "permission denied".
    if (isWithin(layout.top, path)) throw error;
    return false;
  }
}

/** The longest ending of an invented path that exists here, or failing that, whose folder does. */
function suggest(layout: Layout, path: string): string | undefined {
  const names = path
    .split("/")
    .filter((name) => name !== "" && name !== "." && name !== "..")
    .slice(-MAX_NAMES_SUGGESTED);
  const endings = names.map((_, at) => names.slice(at).join("/")).filter((ending) => !hasReservedName(ending));
  const exists = (ending: string): boolean => {
    try {
      const real = followLinks(layout, ending);
      return isWithin(layout.folder, real) && statOf(hostPath(layout, real)) !== undefined;
    } catch (error) {
      // A guess that leads into a loop of links is only a bad guess.
      if (error instanceof ReeveError) return false;
      throw error;
    }
  };
  return endings.find(exists) ?? endings.find((ending) => ending.includes("/") && exists(dirname(ending)));
}

export function isOwnData({ top, home }: Layout, path: string): boolean {
  // The source may itself lie in Reeve's folder, as a clone does.
  return isWithin(home, path) && (isWithin(top, home) || !isWithin(top, path));
}

export function resolvePath(layout: Layout, written: string): ResolvedPath {
  if (written.includes("\0")) throw new ReeveError("invalid", "A path cannot hold a NUL character.");
  if (written.length > MAX_PATH_CHARS)
    throw new ReeveError("invalid", `A path has at most ${MAX_PATH_CHARS} characters.`);
  const named = written.replace(/^~(?=\/|$)/, homedir());
  const real = followLinks(layout, named);
  if (!isWithin(layout.folder, real)) {
    if (isOwnData(layout, real)) return { path: real, zone: "reserved" };
    const suggestion = suggest(layout, named);
    return { path: real, zone: "outside", ...(suggestion === undefined ? {} : { suggestion }) };
  }
  const path = relative(layout.folder, real) || ".";
  if (hasReservedName(path) || isOwnData(layout, real)) return { path, zone: "reserved" };
  // A link named `.env` is a secret whatever its target is called.
  const asNamed = relative(layout.folder, join(followLinks(layout, dirname(named)), basename(named)));
  const secret = layout.isSecret(path) || layout.isSecret(asNamed);
  return { path, zone: secret && !statOf(hostPath(layout, real))?.isDirectory() ? "secret" : "workspace" };
}
