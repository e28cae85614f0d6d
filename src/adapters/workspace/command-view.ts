import { createHash } from "node:crypto";
import type { Dirent } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import picomatch from "picomatch";
import { ReeveError } from "../../domain/errors.ts";
import type { CommandView, Mount } from "../../domain/ports/workspace.ts";
import { SECRET_FILE_NAMES } from "../../domain/secret-files.ts";
import { bringDependencies, isPending, pointDependenciesAt } from "./dependencies.ts";
import { obstacleAbove, removeIfEmpty, statOf, textIfPresent, walk, writeRecord } from "./files.ts";
import { hasReservedName, isWithin } from "./paths.ts";
import type { Place } from "./place.ts";
import { withoutCredentials } from "./remote.ts";
import { followLinks, hostPath, isOwnData, type Layout } from "./resolve.ts";
import { BORROWED_OBJECTS } from "./visible-git.ts";

/** What a view needs to know of the source. */
export type SourceFacts = Pick<Place, "repository" | "dependencies">;

let secretName: RegExp | undefined;

function hasSecretName(name: string): boolean {
  // Made on first use, since most commands would pay for it at start-up and never need it.
  secretName ??= new RegExp(
    SECRET_FILE_NAMES.map((glob) => picomatch.makeRe(glob, { dot: true }).source).join("|"),
    "is",
  );
  return secretName.test(name);
}
const HOLDS_NO_SECRETS = new Set(["node_modules", "site-packages"]);
const CREDENTIAL_SETTING = /^\s*(extraheader|helper|\w*(pass|password|token|secret))\s*=.*$/gim;
const PLACEHOLDERS = "placeholders.json";

interface Survey {
  secrets: string[];
  /** `.git` and `.reeve`, at any depth. */
  reserved: string[];
}

function linkTarget(layout: Layout, link: string): string | undefined {
  try {
    const target = followLinks(layout, link);
    return statOf(hostPath(layout, target))?.isFile() ? target : undefined;
  } catch (error) {
    // A loop or a closed folder: the command cannot read through this link either.
    if (error instanceof ReeveError && error.code === "invalid") return undefined;
    throw error;
  }
}

/** Looks afresh for every command, since the one before may have added or moved files. */
async function survey(layout: Layout, shown: readonly Mount[]): Promise<Survey> {
  const found: Survey = { secrets: [], reserved: [] };
  for (const { from, at } of shown) {
    if (HOLDS_NO_SECRETS.has(basename(at)) && at !== layout.top) continue;
    const visit = (inner: string, entry: Dirent): boolean => {
      if (hasReservedName(entry.name)) {
        if (!entry.isSymbolicLink()) found.reserved.push(join(at, inner));
        if (entry.name === ".git") return false;
      }
      if (entry.isDirectory()) return !HOLDS_NO_SECRETS.has(entry.name) && !isOwnData(layout, join(at, inner));
      if (hasSecretName(entry.name) && layout.isSecret(relative(layout.folder, join(at, inner)))) {
        const file = entry.isSymbolicLink() ? linkTarget(layout, join(at, inner)) : join(at, inner);
        if (file !== undefined) found.secrets.push(file);
      }
      return false;
    };
    await walk(from, visit, (folder) => refuseIfOurs(join(from, folder)));
  }
  return { secrets: [...new Set(found.secrets)].sort(), reserved: found.reserved };
}

/** A command can open up a closed folder that its user owns, and would then find its secrets unmasked. */
function refuseIfOurs(folder: string): void {
  if (statOf(folder)?.uid !== process.geteuid?.()) return;
  throw new ReeveError("invalid", `Cannot read the folder ${folder}: permission denied.`);
}

/** Covers each git configuration that holds a credential with one that does not. */
async function cleanedConfigs(run: string, gitDirs: readonly string[]): Promise<Mount[]> {
  const configs = new Set(gitDirs.flatMap((gitDir) => [join(gitDir, "config"), join(gitDir, "config.worktree")]));
  for (const modules of gitDirs.map((gitDir) => join(gitDir, "modules"))) {
    await walk(modules, (path, entry) => {
      if (entry.name === "config") configs.add(join(modules, path));
      return entry.name !== "objects";
    });
  }
  const mounts: Mount[] = [];
  for (const at of configs) {
    const text = statOf(at)?.isFile() ? await textIfPresent(at) : undefined;
    const cleaned = text && withoutCredentials(text).replace(CREDENTIAL_SETTING, "");
    if (cleaned === undefined || cleaned === text) continue;
    const from = join(run, `config-${createHash("sha256").update(cleaned).digest("hex")}`);
    await mkdir(run, { recursive: true, mode: 0o700 });
    if (!statOf(from)) await writeRecord(from, cleaned);
    mounts.push({ from, at, access: "read" });
  }
  return mounts;
}

/** Only what exists can be mounted read-only, so a missing `.git` or `.reeve` is an empty folder for now. */
async function createPlaceholders({ top, folder }: Layout, run: string): Promise<void> {
  const wanted = new Set([join(top, ".git"), join(top, ".reeve"), join(folder, ".reeve")]);
  const missing = [...wanted].filter((path) => !statOf(path) && obstacleAbove(top, relative(top, path)) === undefined);
  if (missing.length === 0) return;
  await writeRecord(join(run, PLACEHOLDERS), JSON.stringify([...(await placeholdersOf(run)), ...missing]));
  for (const path of missing) await mkdir(path, { recursive: true });
}

async function placeholdersOf(run: string): Promise<string[]> {
  return JSON.parse((await textIfPresent(join(run, PLACEHOLDERS))) ?? "[]");
}

export async function removePlaceholders(run: string): Promise<void> {
  for (const path of await placeholdersOf(run)) await removeIfEmpty(path);
}

function isRealFolder(root: string, path: string): boolean {
  return obstacleAbove(root, path) === undefined && statOf(join(root, path))?.isDirectory() === true;
}

function readOnly(path: string): Mount {
  return { from: path, at: path, access: "read" };
}

function parentsFirst(mounts: readonly Mount[]): Mount[] {
  return mounts.toSorted((a, b) => a.at.length - b.at.length);
}

export interface ViewRequest {
  layout: Layout;
  run: string;
  writable: boolean;
  sandboxed: boolean;
}

export async function viewOfCopy(
  place: Place,
  { layout, run, writable, sandboxed }: ViewRequest,
): Promise<CommandView> {
  const { top, tree, repository } = place;
  if (writable || !sandboxed) await bringDependencies(place, place.dependencies);
  await pointDependenciesAt(place, sandboxed ? top : tree);
  if (!sandboxed) return { mounts: [], masked: [], cwd: join(tree, place.prefix) };

  const files: Mount = { from: tree, at: top, access: writable ? "write" : "read" };
  // A command may have put a link where a folder was, and a mount would follow it on the host.
  const scratch = (writable ? [] : place.dependencies)
    .filter(({ path }) => isRealFolder(tree, path))
    .map((dependency): Mount => {
      const from = isPending(place, dependency) ? dependency.from : join(tree, dependency.path);
      return { from, at: join(top, dependency.path), access: "scratch" };
    })
    .filter(({ from }) => statOf(from));
  const mounts = [files, ...scratch];
  if (repository && isRealFolder(tree, BORROWED_OBJECTS)) {
    mounts.push({ from: join(tree, ".git"), at: join(top, ".git"), access: "read" });
    mounts.push({ from: repository.objects, at: join(top, BORROWED_OBJECTS), access: "read" });
    if (!isWithin(top, repository.commonDir)) {
      // A linked worktree's repository lies elsewhere. Git complains if the sandbox hides its objects.
      mounts.push(readOnly(repository.objects), ...(await cleanedConfigs(run, [repository.commonDir])));
    }
  }
  const { secrets } = await survey(layout, [files, ...scratch.filter(({ from }) => !isWithin(tree, from))]);
  return { mounts: parentsFirst(mounts), masked: secrets, cwd: layout.folder };
}

/** The user's own files, in read-only and direct mode. */
export async function viewInPlace(facts: SourceFacts, { layout, run, writable }: ViewRequest): Promise<CommandView> {
  const { top, home } = layout;
  if (writable) await createPlaceholders(layout, run);
  const files: Mount = { from: top, at: top, access: writable ? "write" : "read" };
  const scratch = facts.dependencies
    .filter(({ from }) => isRealFolder("/", relative("/", from)) && !(writable && isWithin(top, from)))
    .map(({ from }): Mount => ({ from, at: from, access: "scratch" }));
  const { secrets, reserved } = await survey(layout, [files, ...scratch.filter(({ at }) => !isWithin(top, at))]);

  const { gitDir, commonDir } = facts.repository ?? {};
  const gitDirs = [...new Set([commonDir, gitDir])].filter((path) => path !== undefined);
  const nested = reserved.filter((path) => basename(path) === ".git" && statOf(path)?.isDirectory());
  const guarded = new Set([...gitDirs, ...(writable ? reserved : [])]);
  const mounts = [files, ...scratch, ...[...guarded].map(readOnly)];
  mounts.push(...(await cleanedConfigs(run, [...new Set([...gitDirs, ...nested])])));
  if (isWithin(top, home)) {
    // The mount of the user's folder would bring Reeve's data back into sight.
    const empty = join(run, "empty");
    await mkdir(empty, { recursive: true, mode: 0o700 });
    mounts.push({ from: empty, at: home, access: "read" });
  }
  return { mounts: parentsFirst(mounts), masked: secrets, cwd: layout.folder };
}
