import type { Conditions } from "../../domain/behaviors.ts";
import type { Phase } from "../../domain/events.ts";
import { globMatcher, isGlob } from "../../domain/glob.ts";
import { pathIsGranted, tidyPath } from "../../policy/paths.ts";

/** What is known of a task before it starts. `paths` holds both globs and plain paths. */
export interface Situation {
  phase: Phase;
  paths: readonly string[];
  tags: readonly string[];
}

/** `named`: the task names its path or tag. `possible`: the task is only allowed to touch its paths. */
export type Fit = "excluded" | "by_words" | "possible" | "named";

/** Whether it can apply without matching words. */
export function isStanding({ always, paths, tags }: Conditions): boolean {
  return Boolean(always || paths || tags);
}

/** Roles are left to the Supervisor, which weighs them in routing. */
export function fitOf(conditions: Conditions, situation: Situation): Fit {
  const { phases, tags, paths } = conditions;
  if (phases && !phases.some((phase) => phase === situation.phase)) return "excluded";
  if (tags && !tags.some((tag) => situation.tags.some((other) => other.toLowerCase() === tag.toLowerCase())))
    return "excluded";
  if (paths) return fitOfPaths(paths.map(tidyPath), situation.paths);
  return isStanding(conditions) ? "named" : "by_words";
}

function fitOfPaths(globs: readonly string[], given: readonly string[]): Fit {
  const paths = given.filter(isInclusion).map(tidyPath);
  if (paths.some((path) => pathIsGranted(globs, path))) return "named";
  const wanted = globs.filter(isInclusion).map(segmentsOf);
  const open = paths.filter((path) => isGlob(path) || looksLikeFolder(path)).map(segmentsOf);
  return open.some((path) => wanted.some((glob) => overlap(glob, path))) ? "possible" : "excluded";
}

const isInclusion = (glob: string): boolean => !glob.startsWith("!");
const looksLikeFolder = (path: string): boolean => !isGlob(path) && !/[^/]\.[^/]*$/.test(path);

function segmentsOf(path: string): string[] {
  return (looksLikeFolder(path) ? `${path}/**` : path).split("/");
}

/** Whether some path could match both globs. Past a `**`, only their last segments can tell them apart. */
function overlap(a: readonly string[], b: readonly string[]): boolean {
  for (const [index, left] of a.entries()) {
    const right = b[index];
    if (right === undefined) return false;
    if (left === "**" || right === "**") return segmentsOverlap(a.at(-1) ?? "", b.at(-1) ?? "");
    if (!segmentsOverlap(left, right)) return false;
  }
  return a.length === b.length;
}

function segmentsOverlap(a: string, b: string): boolean {
  if (!isGlob(a)) return a === b || (isGlob(b) && globMatcher([b])(a));
  if (!isGlob(b)) return segmentsOverlap(b, a);
  const [endOfA = "", endOfB = ""] = [a, b].map((glob) => glob.split(/[*?\]}]/).at(-1));
  return endOfA.endsWith(endOfB) || endOfB.endsWith(endOfA);
}
