import { readdir, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, posix, relative, sep } from "node:path";
import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { Access, InspectContext, ToolContext } from "../../domain/ports/tool.ts";
import type { ResolvedPath, Workspace } from "../../domain/ports/workspace.ts";
import { ifPresent } from "./disk.ts";

const MAX_SUGGESTIONS = 3;

export const pathInput = z.string().min(1).describe("Path from the workspace root, such as src/app.js");

export async function accessTo(kind: "read" | "write", path: string, context: InspectContext): Promise<Access> {
  return { kind, target: await (await context.workspace()).resolve(path) };
}

/** A person may take hours to approve a call, and commands run meanwhile. */
export function requireJudged(now: ResolvedPath, { access }: ToolContext): string {
  const judged = access.kind === "read" || access.kind === "write" ? access.target : undefined;
  if (judged?.path === now.path && judged.zone === now.zone) return now.path;
  throw new ReeveError("conflict", `The path now leads to ${now.path}, which is not what was checked. Call again.`);
}

export function isInside(path: string, folder: string): boolean {
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** Where a resolved path is on the host. It holds no link, unless one has just been swapped in. */
export async function hostPath(workspace: Workspace, path: string, use: "read" | "write"): Promise<string> {
  const located = await workspace.locate(path, use);
  if (!isInside(located, workspace.root)) return located;
  return join(await realpath(workspace.root), relative(workspace.root, located));
}

/** Suggests the names that are nearest to the first missing part of the path. */
export async function notFound(path: string, host: string): Promise<ReeveError> {
  let [shown, missing] = [path, host];
  let names = await ifPresent(readdir(dirname(missing)));
  while (!names && shown.includes("/")) {
    [shown, missing] = [posix.dirname(shown), dirname(missing)];
    names = await ifPresent(readdir(dirname(missing)));
  }
  const near = nearNames(basename(missing), names ?? []).map((name) => posix.join(posix.dirname(shown), name));
  const advice = near.length > 0 ? `Did you mean ${near.join(" or ")}?` : "Use list_files to see what does.";
  return new ReeveError("not_found", `${path} does not exist. ${advice}`);
}

function nearNames(wanted: string, names: readonly string[]): string[] {
  const stem = (name: string): string => posix.parse(name).name.toLowerCase();
  const pairsOf = (name: string): Set<string> => {
    const padded = ` ${name.toLowerCase()} `;
    return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
  };
  const pairs = pairsOf(stem(wanted));
  const likeness = (name: string): number => {
    const others = pairsOf(stem(name));
    return (2 * [...others].filter((pair) => pairs.has(pair)).length) / (pairs.size + others.size);
  };
  return names
    .map((name) => ({ name, score: likeness(name) }))
    .filter(({ name, score }) => score >= 0.5 && name !== wanted)
    .sort((a, b) => b.score - a.score || a.name.localeCompare(b.name))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => name);
}
