import { createHash } from "node:crypto";
import { readFile, readlink, rename, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cloneFolder } from "./clone-folder.ts";
import { inTurn, mapBounded } from "./concurrency.ts";
import { obstacleAbove, statOf, textIfPresent, walk, writeRecord } from "./files.ts";
import type { Place } from "./place.ts";
import type { Dependency } from "./scan.ts";

/** Files in which Python installers record absolute paths. */
const HOLDS_PATHS =
  /(\.pth|\.egg-link|(^|\/)(__editable__[^/]*\.py|_[^/]*editable[^/]*\.py|pyvenv\.cfg|\.?bin\/[^/]+))$/;
const MAX_SCRIPT_BYTES = 1024 * 1024;

/** Exists once the copy has the folder, and holds the top that its absolute paths name. */
function markerOf(place: Pick<Place, "folder">, { path }: Dependency): string {
  return join(place.folder, `dependency-${createHash("sha256").update(path).digest("hex")}`);
}

/** Whether the copy still has only an empty folder in its stead. */
export function isPending(place: Pick<Place, "mode" | "folder">, dependency: Dependency): boolean {
  return place.mode !== "direct" && !statOf(markerOf(place, dependency));
}

export async function bringDependencies(
  place: Pick<Place, "mode" | "folder" | "tree" | "top">,
  dependencies: readonly Dependency[],
): Promise<void> {
  await mapBounded(dependencies, (dependency) =>
    inTurn(markerOf(place, dependency), async () => {
      if (!isPending(place, dependency)) return;
      const { path, from } = dependency;
      if (statOf(from) && obstacleAbove(place.tree, path) === undefined) {
        await cloneFolder(from, join(place.tree, path), place.folder);
      }
      await writeRecord(markerOf(place, dependency), place.top);
    }),
  );
}

/** Replaces whole paths only. Of two that overlap, the longer is meant, so doing it twice is harmless. */
function pathReplacer(moves: ReadonlyMap<string, string>): (text: string) => string {
  const longestFirst = [...moves.keys()].sort((a, b) => b.length - a.length);
  const choices = longestFirst.map((path) => path.replace(/[^\w/]/g, (c) => (c < "\x80" ? `\\${c}` : c)));
  const pattern = new RegExp(`(?<![\\w.-])(${choices.join("|")})(?=[/"':;\\r\\n]|$)`, "g");
  return (text) => text.replace(pattern, (path) => moves.get(path) ?? path);
}

async function rewritePaths(folder: string, replace: (text: string) => string): Promise<void> {
  const candidates: string[] = [];
  await walk(folder, (path, entry) => {
    if (entry.isSymbolicLink() || (entry.isFile() && HOLDS_PATHS.test(path))) candidates.push(join(folder, path));
    return true;
  });
  await mapBounded(candidates, async (path) => {
    const stats = statOf(path);
    if (!stats || stats.size > MAX_SCRIPT_BYTES) return;
    const text = stats.isSymbolicLink() ? await readlink(path) : await readFile(path, "utf8");
    const moved = replace(text);
    if (moved === text || /[\0\uFFFD]/.test(text)) return;
    const partial = `${path}.relocated`;
    await rm(partial, { force: true });
    await (stats.isSymbolicLink()
      ? symlink(moved, partial)
      : writeFile(partial, moved, { mode: stats.mode, flag: "wx" }));
    await rename(partial, path);
  });
}

/**
 * Makes the absolute paths in the copy's dependency folders name `top`: the copy itself for a command
 * without a sandbox, and the user's path again for one inside, where the copy is mounted there.
 */
export async function pointDependenciesAt(place: Place, top: string): Promise<void> {
  await mapBounded(place.dependencies, (dependency) => {
    const marker = markerOf(place, dependency);
    return inTurn(marker, async () => {
      const current = await textIfPresent(marker);
      if (current === undefined || current === top) return;
      const folder = join(place.tree, dependency.path);
      if (obstacleAbove(place.tree, dependency.path) === undefined && statOf(folder)?.isDirectory()) {
        const moves = new Map([
          [place.top, top],
          [place.tree, top],
          [dependency.from, join(top, dependency.path)],
        ]);
        // Neither top, so that a crash half way is mended whichever is wanted next.
        await writeRecord(marker, "");
        await rewritePaths(folder, pathReplacer(moves));
      }
      await writeRecord(marker, top);
    });
  });
}
