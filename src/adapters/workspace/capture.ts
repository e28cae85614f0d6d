import { present } from "../../domain/errors.ts";
import type { Blobs } from "../../domain/ports/blobs.ts";
import type { ChangeSet, FileVersion } from "../../domain/ports/workspace.ts";
import { mapBounded } from "./concurrency.ts";
import { fileAt } from "./files.ts";
import { gitList, type OwnRepo } from "./git.ts";
import { checkChangeSizes } from "./limits.ts";
import { type Entry, kindOf, objectSizes, readObjects, setEntries, writeTree } from "./objects.ts";
import { originalOf } from "./originals.ts";
import { windowsOf } from "./own-changes.ts";
import { escapes, fromTop, hasReservedName, toTop, underAny } from "./paths.ts";
import { type Place, snapshotRepo } from "./place.ts";
import { inDependencyFolder } from "./scan.ts";
import { recordPaths, touchedPaths, withStartIndex } from "./snapshots.ts";

interface TreeChange {
  path: string;
  before: Entry | null;
  after: Entry | null;
  added: number;
  removed: number;
}

async function compareTrees(repo: OwnRepo, from: string, to: string): Promise<TreeChange[]> {
  // Two records for each file come first (modes and ids, then the path), then one each with line counts.
  const records = await gitList(repo, ["diff-tree", "-r", "-z", "--raw", "--numstat", from, to]);
  const count = records.length / 3;
  const entry = (mode = "", oid = ""): Entry | null => (Number(mode) === 0 ? null : { mode, oid });
  return Array.from({ length: count }, (_, at) => {
    const [oldMode, newMode, oldOid, newOid] = present(records[2 * at], "a change")
      .slice(1)
      .split(" ");
    const [added, removed] = present(records[2 * count + at], "a line count").split("\t");
    return {
      path: present(records[2 * at + 1], "a changed path"),
      before: entry(oldMode, oldOid),
      after: entry(newMode, newOid),
      added: Number(added) || 0,
      removed: Number(removed) || 0,
    };
  });
}

/** The first snapshot, with the ignored files that tools then wrote as they were before. */
async function startingTree(place: Place, written: readonly string[]): Promise<string> {
  const originals = await mapBounded(written, async (path) => [path, await originalOf(place, path)] as const);
  const existed = originals.filter(([, entry]) => entry !== null);
  if (existed.length === 0) return place.start;
  return withStartIndex(place, async (repo) => {
    await setEntries(repo, existed);
    return writeTree(repo);
  });
}

/** Leaves out of a run in place what the user changed between its calls. Ignored files are in no window. */
async function ownChanges(place: Place, all: readonly TreeChange[], end: string): Promise<TreeChange[]> {
  const repo = snapshotRepo(place);
  const wasIgnored = underAny(place.ignored);
  const own = new Map(all.filter(({ path }) => wasIgnored(path)).map((change) => [change.path, change]));
  const windows = await windowsOf(place);
  for (const [index, { from, to }] of windows.entries()) {
    for (const change of await compareTrees(repo, from, to ?? windows[index + 1]?.from ?? end)) {
      const earlier = own.get(change.path);
      // If the user changed the file between two calls, only the later call can be taken back without harm.
      const follows = earlier && [earlier.after?.oid, earlier.before?.oid].includes(change.before?.oid);
      own.set(change.path, follows ? { ...change, before: earlier.before } : change);
    }
  }
  const treeOf = (side: "before" | "after"): Promise<string> =>
    withStartIndex(place, async (index) => {
      await setEntries(
        index,
        [...own.values()].map((change) => [change.path, change[side]]),
      );
      return writeTree(index);
    });
  return own.size === 0 ? [] : compareTrees(repo, await treeOf("before"), await treeOf("after"));
}

/** `blobByOid` holds the contents that are stored already, and gains the others. */
export async function capture(
  place: Place,
  written: readonly string[],
  home: string,
  blobs: Blobs,
  blobByOid = new Map<string, string>(),
): Promise<ChangeSet> {
  const isDependency = underAny(place.dependencies.map(({ path }) => path));
  const kept = written
    .map((path) => toTop(place.prefix, path))
    .filter((path) => !escapes(path) && !hasReservedName(path) && !isDependency(path))
    .filter((path) => !inDependencyFolder(fromTop(place.prefix, path)));
  const end = await withStartIndex(place, async (repo) => {
    const { changed, added } = await touchedPaths(place, repo, home);
    // A huge new file is refused unread. An old one may only have been touched, so it is judged below.
    checkChangeSizes(
      added.map((path) => ({ path: fromTop(place.prefix, path), size: fileAt(place.tree, path)?.size ?? 0 })),
    );
    return recordPaths(place, repo, [...new Set([...changed, ...added, ...kept])]);
  });

  const repo = snapshotRepo(place);
  const start = await startingTree(place, kept);
  const all = start === end ? [] : await compareTrees(repo, start, end);
  const changes = place.mode === "direct" ? await ownChanges(place, all, end) : all;
  const pathByOid = new Map<string, string>();
  for (const { path, before, after } of changes) {
    for (const entry of [before, after]) if (entry) pathByOid.set(entry.oid, fromTop(place.prefix, path));
  }
  const oids = [...pathByOid.keys()];
  const sizes = await objectSizes(repo, oids);
  checkChangeSizes([...pathByOid.values()].map((path, at) => ({ path, size: present(sizes[at], "a size") })));
  const fresh = oids.filter((oid) => !blobByOid.has(oid));
  const hashes = fresh.length > 0 ? await blobs.put(await readObjects(repo, fresh)) : [];
  for (const [at, oid] of fresh.entries()) blobByOid.set(oid, present(hashes[at], "a stored file"));
  const version = (entry: Entry | null): FileVersion | null =>
    entry && { blob: present(blobByOid.get(entry.oid), "a stored file"), kind: kindOf(entry) };

  return {
    head: place.head,
    files: changes.map((change) => ({
      ...change,
      path: fromTop(place.prefix, change.path),
      before: version(change.before),
      after: version(change.after),
    })),
  };
}
