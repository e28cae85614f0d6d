import { join, relative, resolve } from "node:path";
import { present, ReeveError } from "../../domain/errors.ts";
import type { Blobs } from "../../domain/ports/blobs.ts";
import type { Delivery, FileChange, FileVersion, Source } from "../../domain/ports/workspace.ts";
import { createBranch, deleteBranch } from "./branches.ts";
import { inTurn, mapBounded } from "./concurrency.ts";
import { diffOf, lineCounts, patchOf } from "./diffs.ts";
import { realPathOf, statOf, textIfPresent } from "./files.ts";
import { createGitDir, type GitDirContents, type OwnRepo, VERBATIM } from "./git.ts";
import {
  type Change,
  type Conflict,
  type Content,
  isSame,
  loadChanges,
  mergeChange,
  refuseConflicts,
  sortOut,
} from "./merge.ts";
import { escapes, fromTop, hasReservedName, isWithin, toTop } from "./paths.ts";
import { deletePushed, pushChanges, upstreamOf } from "./push.ts";
import { rebase } from "./rebase.ts";
import { copiesFolder, withTemporaryFolder } from "./run-folder.ts";
import { homeWithin } from "./scan.ts";
import { commitAt, type LocalSource, type Repository, repositoryAt, storageSettings, topOf } from "./source.ts";
import { currentContent, obstructions, writeChanges } from "./user-files.ts";

interface Context {
  home: string;
  blobs: Blobs;
}

function local(source: Source): LocalSource {
  if (source.kind === "remote") {
    throw new ReeveError(
      "invalid",
      "This run worked on a git URL, so its changes can only be taken as a patch or a pull request.",
    );
  }
  if (!statOf(source.path)) throw new ReeveError("invalid", `The folder ${source.path} does not exist.`);
  return source;
}

function prefixOf(source: Source): string {
  return source.kind === "git" ? relative(source.top, source.path) : "";
}

function withScratchRepo<T>(
  { home }: Context,
  contents: GitDirContents,
  use: (repo: OwnRepo) => Promise<T>,
): Promise<T> {
  return withTemporaryFolder(copiesFolder(resolve(home)), async (gitDir) => {
    await createGitDir(gitDir, contents);
    return use({ kind: "own", gitDir });
  });
}

/** The changes with their contents, by their paths from the top of the source. */
function loadFor({ home, blobs }: Context, source: Source, files: readonly FileChange[]): Promise<Change[]> {
  const ownData = source.kind === "remote" ? undefined : homeWithin(topOf(source), realPathOf(resolve(home)));
  const prefix = prefixOf(source);
  const moved = files.map((file) => {
    const path = toTop(prefix, file.path);
    if (escapes(path) || hasReservedName(path) || (ownData !== undefined && isWithin(ownData, path))) {
      throw new ReeveError("denied", `${file.path} is not a file that a run may change.`);
    }
    return { ...file, path };
  });
  return loadChanges(blobs, moved);
}

function refuse(source: Source, summary: string, conflicts: readonly Conflict[]): void {
  refuseConflicts(
    summary,
    conflicts.map(({ path, reason }) => ({ path: fromTop(prefixOf(source), path), reason })),
  );
}

async function prepare(context: Context, source: Source, files: readonly FileChange[]): Promise<FileChange[]> {
  const top = topOf(local(source));
  const wanted = await loadFor(context, source, files);
  const given = new Map(wanted.map((change, at) => [change.path, { change, file: present(files[at], "a change") }]));
  return withScratchRepo(context, {}, async (repo) => {
    const { changes, conflicts } = sortOut(
      await mapBounded(wanted, async (change) => mergeChange(repo, change, await currentContent(top, change.path))),
    );
    refuse(source, "The changes conflict with your files.", [...conflicts, ...(await obstructions(top, changes))]);

    // Only a file that the user has changed too needs new contents stored and its lines counted again.
    const merged = changes.filter(({ path, before }) => !isSame(before, given.get(path)?.change.before ?? null));
    const counts = await lineCounts(repo, merged);
    const contents = merged.flatMap(({ before, after }) => [before, after]).filter((content) => content !== null);
    const hashes = await context.blobs.put(contents.map(({ bytes }) => bytes));
    const hashOf = new Map(contents.map((content, at) => [content, hashes[at]]));
    const version = (content: Content): FileVersion | null =>
      content && { blob: present(hashOf.get(content), "a stored file"), kind: content.kind };
    return changes.map(({ path, before, after }) => {
      const { file } = present(given.get(path), path);
      const lines = counts.get(path);
      return lines ? { path: file.path, before: version(before), after: version(after), ...lines } : file;
    });
  });
}

async function write(context: Context, source: Source, edits: readonly FileChange[]): Promise<void> {
  const top = topOf(local(source));
  const all = await loadFor(context, source, edits);
  await inTurn(top, async () => {
    const { changes, conflicts } = sortOut(
      await mapBounded(all, async ({ path, before, after }) => {
        const current = await currentContent(top, path);
        const expected = isSame(current, before) || isSame(current, after);
        return expected ? { path, before: current, after } : { path, reason: "it changed just now" };
      }),
    );
    refuse(source, "Your files changed while the edits were prepared.", [
      ...conflicts,
      ...(await obstructions(top, changes)),
    ]);
    await writeChanges(top, prefixOf(source), all, changes);
  });
}

/** For a scratch repository that reads the user's objects and stores files as theirs would. */
async function likeRepository(user: Repository): Promise<GitDirContents> {
  return {
    objectFormat: user.objectFormat,
    core: await storageSettings(user.repo),
    attributes: await textIfPresent(join(user.commonDir, "info/attributes")),
    alternates: [user.objects],
  };
}

async function onHead<T>(
  context: Context,
  top: string,
  head: string,
  changes: readonly Change[],
  use: (repo: OwnRepo, user: Repository, rebased: Change[]) => Promise<T>,
): Promise<T> {
  const user = await repositoryAt(top);
  if (!(await commitAt(user.repo, head))) {
    throw new ReeveError("conflict", `The commit ${head}, which the run started from, is no longer in ${top}.`);
  }
  return withScratchRepo(context, await likeRepository(user), async (repo) =>
    use(repo, user, await rebase(repo, user, head, changes)),
  );
}

function repositoryTop(source: Source): string {
  const found = local(source);
  if (found.kind === "git") return found.top;
  throw new ReeveError("invalid", `${found.path} is not a git repository, so it has no branches.`);
}

export function createDelivery(context: Context): Delivery {
  return {
    async diff({ files }) {
      if (files.length === 0) return "";
      const changes = await loadChanges(context.blobs, files);
      return withScratchRepo(context, {}, (repo) => diffOf(repo, changes));
    },
    prepare: (source, files) => prepare(context, source, files),
    write: (source, edits) => write(context, source, edits),
    async merge(source, { root }, files) {
      const top = source.kind === "git" ? resolve(root, relative(source.path, source.top)) : root;
      const copy: Source = { kind: "git", path: root, top };
      await write(context, copy, await prepare(context, copy, files));
    },
    async branch(source, { head, files }, branch) {
      const top = repositoryTop(source);
      if (head === null) throw new ReeveError("invalid", `${top} had no commit to start a branch from.`);
      return onHead(context, top, head, await loadFor(context, source, files), (repo, user, rebased) =>
        createBranch(repo, user.repo, head, rebased, branch),
      );
    },
    deleteBranch: async (source, name, commit) =>
      deleteBranch({ kind: "user", folder: repositoryTop(source) }, name, commit),
    upstream: upstreamOf,
    async push(source, files, proposal) {
      const changes = await loadFor(context, source, files);
      const user = source.kind === "git" && statOf(source.top) ? await repositoryAt(source.top) : undefined;
      const contents = user ? await likeRepository(user) : { attributes: VERBATIM };
      return withScratchRepo(context, contents, (repo) => pushChanges(repo, user, changes, proposal));
    },
    deletePushed: (remote, branch, commit) =>
      withScratchRepo(context, {}, (repo) => deletePushed(repo, remote, branch, commit)),
    async patch(source, { head, files }) {
      const changes = await loadFor(context, source, files);
      // On a machine without the repository, the patch is of the files as the run found them.
      if (source.kind !== "git" || head === null || !statOf(source.top))
        return withScratchRepo(context, {}, (repo) => patchOf(repo, changes));
      return onHead(context, repositoryTop(source), head, changes, (repo, _user, rebased) => patchOf(repo, rebased));
    },
  };
}
