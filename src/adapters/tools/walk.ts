import { existsSync } from "node:fs";
import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, join, posix, relative, sep } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import { globMatcher } from "../../domain/glob.ts";
import type { ToolContext } from "../../domain/ports/tool.ts";
import type { Workspace } from "../../domain/ports/workspace.ts";
import { ifPresent } from "./disk.ts";
import { hostPath, isInside, notFound, requireJudged } from "./paths.ts";
import { ripgrep } from "./ripgrep.ts";

const MAX_FILES = 200_000;

export interface Walk {
  /** Relative to the workspace, and sorted. */
  paths: string[];
  /** The host folder that holds them, and the start of each path that it stands for. */
  cwd: string;
  prefix: string;
}

/** The files under a path that ripgrep names when given `mode`, less those that are ignored or reserved. */
export async function walk(
  scope: { path?: string; glob?: string },
  mode: readonly string[],
  context: ToolContext,
): Promise<Walk> {
  const workspace = await context.workspace();
  const path = requireJudged(await workspace.resolve(scope.path || "."), context) || ".";
  const host = await hostPath(workspace, path, "read");
  const stats = await ifPresent(lstat(host));
  if (!stats) throw await notFound(path, host);
  if (!stats.isFile() && !stats.isDirectory()) throw new ReeveError("invalid", `${path} is not a file or a folder.`);

  // Usually the root. A dependency folder may be read from the user's own files, even under another name.
  let [cwd, base] = [host, path];
  while (base !== "." && basename(cwd) === posix.basename(base)) [cwd, base] = [dirname(cwd), posix.dirname(base)];
  const prefix = base === "." ? "" : `${base}/`;
  const target = relative(cwd, host) || ".";
  const skipped = [".git", ".reeve", ".reeve-*.tmp", ...(await ownData(workspace, cwd))];
  const args = ["--hidden", ...ignoreArguments(workspace, cwd, target), ...skipped.map((glob) => `--glob=!${glob}`)];
  // Ripgrep's own --glob would bring ignored files back.
  const wanted = fileFilter(scope.glob, path);

  const paths: string[] = [];
  const options = { cwd, signal: context.signal };
  for await (const records of ripgrep([...args, ...mode, "--", `./${target}`], /(?:\.\/)*([^\0]*)\0/gy, options)) {
    for (const [, found = ""] of records)
      if (wanted(prefix + found) && !context.isUnreadable?.(prefix + found)) paths.push(prefix + found);
    if (paths.length > MAX_FILES) {
      throw new ReeveError("invalid", `There are over ${MAX_FILES} such files. Narrow the path or the glob.`);
    }
  }
  return { paths: paths.sort(), cwd, prefix };
}

/** The rules of the project apply, and never those of a folder that it merely lies in. */
function ignoreArguments(workspace: Workspace, root: string, path: string): string[] {
  const isCopy = workspace.mode === "isolated" || workspace.mode === "baseline";
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder)) {
    if (isCopy && isInside(workspace.stateDir, folder)) break;
    // In a repository ripgrep stops at the top by itself.
    if (existsSync(join(folder, ".git"))) return ["--no-ignore-global"];
  }
  const names = path === "." ? [] : path.split("/");
  const inherited = names
    .flatMap((_, depth) => [".gitignore", ".ignore"].map((file) => posix.join(...names.slice(0, depth), file)))
    .filter((file) => existsSync(join(root, file)));
  const own = ["--no-ignore-global", "--no-require-git", "--no-ignore-parent"];
  return [...own, ...inherited.map((file) => `--ignore-file=${file}`)];
}

/** A glob for Reeve's data folder, if the user has put it inside the workspace. */
async function ownData(workspace: Workspace, root: string): Promise<string[]> {
  const stateDir = (await ifPresent(realpath(workspace.stateDir))) ?? workspace.stateDir;
  if (!isInside(stateDir, root)) return [];
  let path = "";
  for (const name of relative(root, stateDir).split(sep)) {
    path = posix.join(path, name);
    if ((await workspace.resolve(path)).zone === "reserved") break;
  }
  return [`/${path.replace(/[\\*?[\]{} ]/g, "\\$&")}`];
}

/** With no slash, a glob is for the file's name. With one, it is for the path from the root or from `folder`. */
function fileFilter(glob: string | undefined, folder: string): (path: string) => boolean {
  if (!glob) return () => true;
  const negated = /^!./.test(glob);
  const pattern = glob.slice(negated ? 1 : 0);
  const matches = globMatcher([pattern]);
  const prefixLength = folder === "." ? 0 : folder.length + 1;
  if (!pattern.includes("/")) return (path) => matches(posix.basename(path)) !== negated;
  return (path) => (matches(path) || matches(path.slice(prefixLength))) !== negated;
}
