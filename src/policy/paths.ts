import { globMatcher, isGlob } from "../domain/glob.ts";

const matchers = new WeakMap<readonly string[], (path: string) => boolean>();
const GLOB_CHARACTERS = /[*?[\]{}()!+@|\\]/g;

/** A glob that matches this path and nothing else. */
export function literalGlob(path: string): string {
  return path.replace(GLOB_CHARACTERS, "\\$&");
}

function compile(written: readonly string[], orAbove: boolean): (path: string) => boolean {
  // An accent is one character as people type it, and often two in a name made on a Mac.
  const globs = written.map((glob) => glob.normalize());
  // A plan may list thousands of plain paths, which a set finds at once. `app/[id]` is a folder's name, too.
  const names = new Set(globs.map((glob) => glob.replace(/\\(.)/gs, "$1")));
  const matches = globMatcher(globs.filter(isGlob), { orAbove });
  return (given) => {
    const path = given.normalize();
    const segments = path.split("/");
    return matches(path) || segments.some((_, index) => names.has(segments.slice(0, index + 1).join("/")));
  };
}

/** For what forbids: a glob that matches a folder catches all that is in it. */
export function pathCatcher(globs: readonly string[]): (path: string) => boolean {
  return compile(globs, true);
}

/** Whether a grant's `write` covers a resolved path. A folder covers what is in it, and `!glob` takes paths out. */
export function pathIsGranted(globs: readonly string[], path: string): boolean {
  let matcher = matchers.get(globs);
  if (!matcher) {
    const included = compile(
      globs.filter((glob) => !glob.startsWith("!")),
      false,
    );
    const excluded = pathCatcher(globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
    matcher = (candidate) => !candidate.startsWith("../") && included(candidate) && !excluded(candidate);
    matchers.set(globs, matcher);
  }
  return matcher(path);
}

/** Drops `./`, doubled slashes and a last slash. */
export function tidyPath(path: string): string {
  return path
    .split("/")
    .filter((segment) => segment !== "" && segment !== ".")
    .join("/");
}

/** Why a plan could never write to this path or glob, if it could not. */
export function whyNotWritable(path: string): string | undefined {
  const segments = path.toLowerCase().split("/");
  if (/^(\/|~\/|[a-z]:[\\/])/i.test(path)) return `"${path}" is absolute; give it relative to the workspace`;
  if (segments.includes("..")) return `"${path}" may leave the workspace; give it without ".."`;
  if (segments.includes(".git") || segments.includes(".reeve"))
    return `"${path}" is in .git or .reeve, which no run writes`;
  return undefined;
}
