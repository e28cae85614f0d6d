import { constants, copyFileSync } from "node:fs";
import { copyFile, cp, mkdir, readlink, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { present } from "../../domain/errors.ts";
import { allFinished, mapBounded } from "./concurrency.ts";
import { bringDependencies } from "./dependencies.ts";
import { fileError, hasCode, isAbsence, pacer, statOf, textIfPresent, walk } from "./files.ts";
import { createGitDir, type OwnRepo, runGit, VERBATIM } from "./git.ts";
import { addFiles, FILES_PER_PACK, writeTree } from "./objects.ts";
import { hasReservedName, parentsOf, underAny } from "./paths.ts";
import { buildOnce } from "./run-folder.ts";
import { type Dependency, homeWithin, type ScanRequest, scanSource } from "./scan.ts";
import { commitAt, repositoryAt, topOf } from "./source.ts";
import { createVisibleGit } from "./visible-git.ts";

export type PlaceMode = "isolated" | "direct" | "baseline";

/** What was true when the place was made. Paths are relative to `top`. */
interface Manifest {
  /** The user's folder: the top of the repository, or the plain folder. */
  top: string;
  /** The workspace within `top`; empty when they are the same. */
  prefix: string;
  head: string | null;
  /** The first snapshot. */
  start: string;
  /** The user's git directories, or null for a plain folder. */
  repository: { gitDir: string; commonDir: string; objects: string } | null;
  ignored: string[];
  dependencies: Dependency[];
  extras: string[];
}

/**
 * Where a run works in one mode. `folder` holds `manifest.json`; `git`, with the snapshots and an index
 * of the first one, which never changes; and, unless the mode is direct, the copy in `tree`.
 */
export interface Place extends Manifest {
  mode: PlaceMode;
  folder: string;
  /** The host folder with the files of `top`. */
  tree: string;
}

export function snapshotRepo({ folder, tree }: Pick<Place, "folder" | "tree">): OwnRepo {
  return { kind: "own", gitDir: join(folder, "git"), workTree: tree };
}

export async function findPlace(run: string, mode: PlaceMode): Promise<Place | undefined> {
  const folder = join(run, mode);
  const text = await textIfPresent(join(folder, "manifest.json"));
  if (text === undefined) return undefined;
  const manifest: Manifest = JSON.parse(text);
  return { ...manifest, mode, folder, tree: mode === "direct" ? manifest.top : join(folder, "tree") };
}

// Without EXCL the new file is truncated first, and ext4 then starts writing it to disk as it is closed.
const COPY_FLAGS = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;
/** A file up to this size is copied sooner than another thread can be asked to. */
const SMALL_FILE_BYTES = 256 * 1024;

/** Copies a file or link as it is, to a new name. One that the user has just deleted is left out. */
export async function copyEntry(from: string, to: string): Promise<void> {
  try {
    const stats = statOf(from);
    if (stats?.isSymbolicLink()) await symlink(await readlink(from, "buffer"), to);
    else if (stats?.isFile() && stats.size <= SMALL_FILE_BYTES) copyFileSync(from, to, COPY_FLAGS);
    else if (stats?.isFile()) await copyFile(from, to, COPY_FLAGS);
  } catch (error) {
    // Where letter case does not count, git can list one file under two names.
    if (hasCode(error, "EEXIST")) return;
    if (!isAbsence(error) || statOf(from)) throw fileError("copy", from, error);
  }
}

async function makeFolders(tree: string, folders: readonly string[]): Promise<void> {
  await mapBounded([...new Set(folders)], (folder) => mkdir(join(tree, folder), { recursive: true }));
}

async function copyFiles(top: string, tree: string, files: readonly string[]): Promise<void> {
  await makeFolders(tree, files.map(dirname));
  const pace = pacer();
  for (const path of files) {
    await copyEntry(join(top, path), join(tree, path));
    await pace();
  }
}

/** Git does not list empty folders, and a project's tests may count on one. */
async function foldersOf(top: string, skipped: readonly string[]): Promise<string[]> {
  const skip = new Set(skipped);
  const folders: string[] = [];
  await walk(top, (path, entry) => {
    const wanted = entry.isDirectory() && entry.name !== ".git" && !skip.has(path);
    if (wanted) folders.push(path);
    return wanted;
  });
  return folders;
}

async function buildFromSource(folder: string, mode: PlaceMode, request: ScanRequest): Promise<Manifest> {
  const top = topOf(request.source);
  const prefix = relative(top, request.source.path);
  const tree = mode === "direct" ? top : join(folder, "tree");
  const { repository, files, ignored, dependencies, extras } = await scanSource(request, join(folder, "git"));
  const head = repository && (await commitAt(repository.repo, "HEAD"));

  const repo = snapshotRepo({ folder, tree });
  let unrecorded = files;
  const record = (paths: readonly string[]): Promise<void> =>
    addFiles(
      repo,
      paths.filter((path) => !hasReservedName(path)),
    );

  if (mode !== "direct") {
    // A dependency folder with tracked files in it cannot wait: the first snapshot needs them.
    const occupied = new Set(files.flatMap(parentsOf));
    const early = dependencies.filter(({ path }) => occupied.has(path));
    const isEarly = underAny(early.map(({ path }) => path));
    const copy = (some: readonly string[]): Promise<void> =>
      copyFiles(
        top,
        tree,
        some.filter((path) => !isEarly(path)),
      );
    const paths = dependencies.map(({ path }) => path);
    const folders = await foldersOf(top, [...ignored, ...paths, homeWithin(top, request.home) ?? ""]);
    await makeFolders(tree, [prefix, ...folders, ...paths]);
    await bringDependencies({ mode, folder, tree, top }, early);
    await copy(extras);
    // Git records one batch while the next is copied.
    unrecorded = [];
    for (let start = 0; start < files.length; start += FILES_PER_PACK) {
      const batch = files.slice(start, start + FILES_PER_PACK);
      await allFinished([record(unrecorded), copy(batch)]);
      unrecorded = batch;
    }
  }

  await allFinished([
    record(unrecorded),
    ...(repository && mode !== "direct" ? [createVisibleGit(repository, head, tree)] : []),
  ]);
  const directories = repository && {
    gitDir: repository.gitDir,
    commonDir: repository.commonDir,
    objects: repository.objects,
  };
  return { top, prefix, head, start: await writeTree(repo), repository: directories, ignored, dependencies, extras };
}

/** The user may have moved on, so the files come from the first snapshot. Ignored ones are not in it. */
async function buildFromStart(folder: string, origin: Place): Promise<Manifest> {
  const { top, prefix, head, start, repository, ignored, dependencies, extras } = origin;
  const tree = join(folder, "tree");
  const repo = snapshotRepo({ folder, tree });
  await createGitDir(repo.gitDir, {
    attributes: VERBATIM,
    exclude: await textIfPresent(join(origin.folder, "git/info/exclude")),
    alternates: [relative(join(repo.gitDir, "objects"), join(origin.folder, "git/objects"))],
  });
  await makeFolders(tree, [prefix, ...dependencies.map(({ path }) => path)]);
  await copyFiles(top, tree, extras);
  await runGit(repo, ["read-tree", "--reset", "-u", start]);
  if (repository && origin.mode === "isolated") {
    await cp(join(origin.tree, ".git"), join(tree, ".git"), { recursive: true, verbatimSymlinks: true });
  } else if (repository) {
    await createVisibleGit(await repositoryAt(top), head, tree);
  }
  return { top, prefix, head, start, repository, ignored, dependencies, extras };
}

export async function openPlace(run: string, mode: PlaceMode, request: ScanRequest): Promise<Place> {
  await buildOnce(join(run, mode), async (folder) => {
    const origin = mode === "baseline" && ((await findPlace(run, "isolated")) ?? (await findPlace(run, "direct")));
    const manifest = origin ? await buildFromStart(folder, origin) : await buildFromSource(folder, mode, request);
    await writeFile(join(folder, "manifest.json"), JSON.stringify(manifest));
  });
  return present(await findPlace(run, mode), "the working copy");
}
