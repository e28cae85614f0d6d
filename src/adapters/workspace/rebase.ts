import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { present } from "../../domain/errors.ts";
import { mapBounded } from "./concurrency.ts";
import { withNewIndex } from "./diffs.ts";
import { gitList, nulTerminated, type OwnRepo, runGit } from "./git.ts";
import { type Change, type Conflict, type Content, isSame, mergeChange, refuseConflicts, sortOut } from "./merge.ts";
import { addFiles, type Entry, kindOf, listTree, readObjects, SUBMODULE_MODE, writeTree } from "./objects.ts";
import { parentsOf, underAny } from "./paths.ts";
import { configOf, type Repository } from "./source.ts";

export async function indexOf(repo: OwnRepo, commit: string): Promise<OwnRepo> {
  const own = withNewIndex(repo);
  await runGit(own, ["read-tree", commit]);
  return own;
}

async function contentsAt(
  repo: OwnRepo,
  tree: Map<string, Entry>,
  paths: readonly string[],
): Promise<Map<string, Content>> {
  const found = paths.flatMap((path) => {
    const entry = tree.get(path);
    return entry && entry.mode !== SUBMODULE_MODE ? [{ path, entry }] : [];
  });
  const bytes = await readObjects(
    repo,
    found.map(({ entry }) => entry.oid),
  );
  return new Map(found.map(({ path, entry }, at) => [path, { kind: kindOf(entry), bytes: present(bytes[at], path) }]));
}

/** One side's files as `git add` would store them on `head`, with line endings converted. */
async function asStored(
  repo: OwnRepo,
  head: string,
  changes: readonly Change[],
  side: "before" | "after",
): Promise<(change: Change) => Content> {
  const workTree = join(repo.gitDir, `files-${randomUUID()}`);
  await mkdir(workTree);
  const files = changes.flatMap(({ path, [side]: content }) =>
    content && content.kind !== "link" ? [{ path, ...content }] : [],
  );
  await mapBounded(files, async ({ path, bytes }) => {
    await mkdir(dirname(join(workTree, path)), { recursive: true });
    await writeFile(join(workTree, path), bytes);
  });
  // Git finds the attributes that these files do not bring in the index.
  const own = { ...(await indexOf(repo, head)), workTree };
  const paths = files.map(({ path }) => path);
  await addFiles(own, paths);
  const stored = await contentsAt(repo, await listTree(repo, await writeTree(own)), paths);
  return ({ path, [side]: content }) => content && { ...content, bytes: stored.get(path)?.bytes ?? content.bytes };
}

/** Reeve runs no filter, and without it a commit would hold what the filter is there to keep out. */
async function filtered(
  repo: OwnRepo,
  user: Repository,
  head: string,
  changes: readonly Change[],
): Promise<Conflict[]> {
  const filters = await configOf(user.repo, "^filter\\..*\\.(clean|process)$");
  if (filters.size === 0) return [];
  const input = nulTerminated(changes.map(({ path }) => path));
  const fields = await gitList(await indexOf(repo, head), ["check-attr", "--cached", "-z", "--stdin", "filter"], {
    input,
  });
  return changes.flatMap(({ path }, at) => {
    const name = fields[3 * at + 2];
    const defined = filters.has(`filter.${name}.clean`) || filters.has(`filter.${name}.process`);
    return defined ? [{ path, reason: `it is stored through the ${name} filter, which Reeve does not run` }] : [];
  });
}

/** New files that the commit has no room for, since a file or folder that stays has their place. */
function clashes(tree: Map<string, Entry>, changes: readonly Change[]): Conflict[] {
  const remaining = new Set(tree.keys());
  for (const { path, after } of changes) if (!after) remaining.delete(path);
  const folders = new Set([...remaining].flatMap(parentsOf));
  return changes
    .filter(({ path, after }) => after && (folders.has(path) || parentsOf(path).some((above) => remaining.has(above))))
    .map(({ path }) => ({ path, reason: "the commit has a file or folder in its place" }));
}

/** The same changes made on `head`, without the uncommitted work that they were made on top of. */
export async function rebase(
  repo: OwnRepo,
  user: Repository,
  head: string,
  changes: readonly Change[],
): Promise<Change[]> {
  const tree = await listTree(repo, head);
  const inSubmodule = underAny([...tree].flatMap(([path, { mode }]) => (mode === SUBMODULE_MODE ? path : [])));
  refuseConflicts("Some changes cannot go into a commit; apply them to the folder instead.", [
    ...changes.flatMap(({ path }) => (inSubmodule(path) ? { path, reason: "it is in a submodule" } : [])),
    ...(await filtered(repo, user, head, changes)),
  ]);
  const committed = await contentsAt(
    repo,
    tree,
    changes.map(({ path }) => path),
  );
  const before = await asStored(repo, head, changes, "before");
  const after = await asStored(repo, head, changes, "after");
  const merged = sortOut(
    await mapBounded(changes, (change) => {
      const current = committed.get(change.path) ?? null;
      // A file that was committed before its attributes were set is not as git would store it now.
      const base = isSame(change.before, current) ? current : before(change);
      return mergeChange(repo, { path: change.path, before: base, after: after(change) }, current);
    }),
  );
  refuseConflicts(
    "The run's changes cannot be separated from your uncommitted work; apply them to the folder instead.",
    [...merged.conflicts, ...clashes(tree, merged.changes)],
  );
  return merged.changes;
}
