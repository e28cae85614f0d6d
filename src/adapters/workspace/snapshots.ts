import { link, unlink } from "node:fs/promises";
import { join } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import { fileAt, pruneFolders, statOf } from "./files.ts";
import { gitList, type OwnRepo, runGit } from "./git.ts";
import { addFiles, listTree, setEntries, writeTree } from "./objects.ts";
import { escapes, fromTop, hasReservedName, isWithin, toTop, underAny } from "./paths.ts";
import { type Place, snapshotRepo } from "./place.ts";
import { withTemporaryFolder } from "./run-folder.ts";
import { homeWithin, seeInside } from "./scan.ts";

/**
 * Lends an index of the first snapshot. Every call has its own, so calls share no lock and a kill leaves
 * none, and a file that was there at the start stays in sight whatever `.gitignore` comes to say.
 */
export function withStartIndex<T>(place: Place, use: (repo: OwnRepo) => Promise<T>): Promise<T> {
  return withTemporaryFolder(place.folder, async (folder) => {
    const repo = snapshotRepo(place);
    const [start, index] = [join(repo.gitDir, "index"), join(folder, "index")];
    // A link keeps the index's time, by which git spots a file that changed in the same second.
    // Git replaces an index and never writes into it.
    if (statOf(start)) await link(start, index);
    return use({ ...repo, index });
  });
}

/** The paths that may differ from the first snapshot, for `recordPaths` with the same index. */
export async function touchedPaths(
  place: Place,
  repo: OwnRepo,
  home: string,
): Promise<{ changed: string[]; added: string[] }> {
  // What was ignored at the start is no work of the run's, even if the run drops the rule.
  const inherited = place.mode === "direct" ? place.ignored : place.extras;
  const ownData = homeWithin(place.top, home);
  const isInherited = underAny([...inherited, ...place.dependencies.map(({ path }) => path), ownData ?? ""]);
  const listNew = async (): Promise<string[]> => {
    const paths = await gitList(repo, ["ls-files", "-z", "--others", "--exclude-standard"]);
    return paths.filter((path) => !hasReservedName(path) && !isInherited(path));
  };
  let [changed, added] = await Promise.all([gitList(repo, ["diff-files", "--name-only", "-z"]), listNew()]);
  for (;;) {
    const repositories = added.filter((path) => path.endsWith("/"));
    if (repositories.length === 0) return { changed, added };
    changed = [...changed, ...(await seeInside(repo, repositories))];
    added = await listNew();
  }
}

/** Brings these paths of the index up to date with the files, and returns the tree. */
export async function recordPaths(place: Place, repo: OwnRepo, paths: readonly string[]): Promise<string> {
  if (paths.length === 0) return place.start;
  const existing = new Set(paths.filter((path) => !hasReservedName(path) && fileAt(place.tree, path)));
  await setEntries(
    repo,
    paths.filter((path) => !existing.has(path)).map((path) => [path, null]),
  );
  await addFiles(repo, [...existing].sort());
  return writeTree(repo);
}

export function takeSnapshot(place: Place, home: string): Promise<string> {
  return withStartIndex(place, async (repo) => {
    const { changed, added } = await touchedPaths(place, repo, home);
    return recordPaths(place, repo, [...changed, ...added]);
  });
}

function checked(snapshot: string): string {
  if (!/^[0-9a-f]{40}$/.test(snapshot)) throw new ReeveError("invalid", `"${snapshot}" is not a snapshot.`);
  return snapshot;
}

export async function changedBetween(place: Place, from: string, to: string): Promise<string[]> {
  if (from === to) return [];
  const paths = await gitList(snapshotRepo(place), [
    "diff-tree",
    "-r",
    "-z",
    "--name-only",
    checked(from),
    checked(to),
  ]);
  return paths.map((path) => fromTop(place.prefix, path));
}

export async function restore(place: Place, snapshot: string, localPaths: readonly string[]): Promise<void> {
  if (localPaths.length === 0) return;
  const paths = localPaths.map((path) => toTop(place.prefix, path));
  const outside = paths.find((path) => escapes(path) || hasReservedName(path));
  if (outside !== undefined) throw new ReeveError("denied", `${outside} is not a file of the working copy.`);
  const entries = await listTree(snapshotRepo(place), checked(snapshot));

  const surplus = paths.filter((path) => !entries.has(path) && fileAt(place.tree, path));
  for (const path of surplus) await unlink(join(place.tree, path));
  await pruneFolders(place.tree, surplus, (folder) => isWithin(folder, place.prefix));

  await withTemporaryFolder(place.folder, async (folder) => {
    const repo = { ...snapshotRepo(place), index: join(folder, "index") };
    const wanted = new Set(paths);
    await setEntries(
      repo,
      [...entries].filter(([path]) => wanted.has(path)),
    );
    // Git replaces a link that stands where a folder belongs; it does not write through it.
    await runGit(repo, ["checkout-index", "--all", "--force"]);
  });
}
