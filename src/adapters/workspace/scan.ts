import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import type { WorkspaceSettings } from "../../domain/ports/workspace.ts";
import { secretFileMatcher } from "../../domain/secret-files.ts";
import { fileAt, realPathOf, statOf, textIfPresent, walk } from "./files.ts";
import { createGitDir, gitList, gitText, MAY_BE_ABSENT, type OwnRepo, VERBATIM } from "./git.ts";
import { checkFolderSize } from "./limits.ts";
import { MODES, setEntries } from "./objects.ts";
import { fromTop, isWithin, toTop, underAny } from "./paths.ts";
import { type LocalSource, type Repository, repositoryAt, topOf } from "./source.ts";

/** Never the project's own work, whether or not an ignore rule says so. */
const ALWAYS_DEPENDENCIES = ["node_modules", ".venv"];
const DEPENDENCY_NAMES = new Set([
  ...ALWAYS_DEPENDENCIES,
  ...["venv", "vendor", "bower_components", "jspm_packages", "__pypackages__", "Pods", ".bundle", ".yarn"],
]);
const CACHE_NAMES = new Set([
  ...["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".cache", ".gradle"],
  ...[".next", ".turbo", ".parcel-cache", ".nyc_output", ".DS_Store"],
]);
/** Ignored parts of an installation that lie outside its main folder. */
const INSTALLED_PART = /(^|\/)(\.pnp\.[\w.]+|[^/]+\.egg-info|\.yarn\/[^/]+|vendor\/bundle)$/;

export function inDependencyFolder(path: string): boolean {
  return path.split("/").some((name, at, names) => at < names.length - 1 && DEPENDENCY_NAMES.has(name));
}

export interface Dependency {
  path: string;
  /** The user's folder with links resolved, fixed before any command could change where they lead. */
  from: string;
}

/** What a source holds. Paths are relative to its top. */
export interface Scan {
  repository: Repository | null;
  /** Tracked files and links, and those that are not ignored. */
  files: string[];
  /** What ignore rules match. A folder stands for everything in it. */
  ignored: string[];
  dependencies: Dependency[];
  /** Ignored files that a copy gets all the same. */
  extras: string[];
  exclude: string;
}

export interface ScanRequest {
  source: LocalSource;
  settings: WorkspaceSettings;
  home: string;
}

/** Reeve's data folder, relative to `top`, if it lies inside. */
export function homeWithin(top: string, home: string): string | undefined {
  return isWithin(top, home) ? relative(top, home) : undefined;
}

async function excludeRules(top: string, repository: Repository | null, home: string): Promise<string> {
  const setting = ["config", "--path", "core.excludesFile"];
  const configured = await gitText({ kind: "user", folder: top }, setting, MAY_BE_ABSENT);
  const standard = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore");
  const ownData = homeWithin(top, home);
  return [
    await textIfPresent(configured ? resolve(top, configured) : standard),
    repository && (await textIfPresent(join(repository.commonDir, "info/exclude"))),
    ...(repository ? ALWAYS_DEPENDENCIES : [...DEPENDENCY_NAMES, ...CACHE_NAMES]),
    ownData && `/${ownData.replace(/[\\*?[ ]/g, "\\$&")}`,
    "",
  ]
    .join("\n")
    .replace(/^\ufeff/gm, "");
}

/**
 * Git lists a repository inside the tree as one entry. It lists the files instead once the index has
 * anything beneath it, so this puts a made-up entry there. Returns the made-up paths.
 */
export async function seeInside(repo: OwnRepo, repositories: readonly string[]): Promise<string[]> {
  const paths = repositories.map((folder) => `${folder}.reeve/nested`);
  const entry = { mode: MODES.file, oid: "1".repeat(40) };
  await setEntries(
    repo,
    paths.map((path) => [path, entry]),
  );
  return paths;
}

async function listByRules(repo: OwnRepo): Promise<{ files: string[]; ignored: string[]; nested: string[] }> {
  const nested: string[] = [];
  for (;;) {
    const status = ["status", "--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames"];
    const records = await gitList(repo, status, {}, (record) =>
      record.startsWith("!!") ? undefined : record.slice(3),
    );
    const marked = (mark: string): string[] => records.filter((r) => r.startsWith(mark)).map((r) => r.slice(3));
    const files = marked("??");
    const repositories = files.filter((path) => path.endsWith("/"));
    if (repositories.length === 0) return { files, ignored: marked("!!").map((p) => p.replace(/\/$/, "")), nested };
    nested.push(...repositories);
    await seeInside(repo, repositories);
  }
}

async function trackedFiles(top: string, repositories: readonly string[]): Promise<Set<string>> {
  const tracked = new Set<string>();
  for (const folder of repositories) {
    const paths = await gitList({ kind: "user", folder: join(top, folder) }, ["ls-files", "-z"]);
    for (const path of paths) tracked.add(folder + path);
  }
  return tracked;
}

/** Counts before git is asked, so that a home directory is refused in a moment. */
async function checkEntryCount(top: string, home: string): Promise<void> {
  const ownData = homeWithin(top, home);
  let entries = 0;
  const count = (path: string, { name }: { name: string }): boolean => {
    checkFolderSize(top, { entries: ++entries });
    return path !== ownData && name !== ".git" && !DEPENDENCY_NAMES.has(name) && !CACHE_NAMES.has(name);
  };
  // An unreadable folder matters only if it is not ignored, and git's listing then reports it.
  await walk(top, count, () => entries++);
}

/** The ignored files and folders that the settings ask for, which may lie deep in an ignored folder. */
async function requested(
  top: string,
  prefix: string,
  ignored: string[],
  settings: WorkspaceSettings,
): Promise<string[]> {
  const tidy = (glob: string): string => toTop(prefix, glob.replace(/\/+$/, ""));
  const patterns = [...settings.copy, ...settings.visibleSecrets].map((glob) => picomatch.scan(tidy(glob)));
  const isCopied = picomatch(settings.copy.map((glob) => glob.replace(/\/+$/, "")).filter(Boolean), { dot: true });
  const [isUsualSecret, isHidden] = [secretFileMatcher([]), secretFileMatcher(settings.visibleSecrets)];
  const found: string[] = [];
  const visit = (path: string): boolean => {
    const local = fromTop(prefix, path);
    if (isCopied(local) || (isUsualSecret(local) && !isHidden(local))) {
      found.push(path);
      return false;
    }
    return patterns.some(({ base, glob }) => isWithin(path, base) || (isWithin(base, path) && /\/|\*\*/.test(glob)));
  };
  for (const entry of patterns.length > 0 ? ignored : []) {
    if (visit(entry) && statOf(join(top, entry))?.isDirectory()) {
      await walk(join(top, entry), (path) => visit(`${entry}/${path}`));
    }
  }
  return found;
}

/** Lists a source through a git directory of Reeve's, made at `gitDir`, so the user's is only read. */
export async function scanSource({ source, settings, home }: ScanRequest, gitDir: string): Promise<Scan> {
  const top = topOf(source);
  const repository = source.kind === "git" ? await repositoryAt(top) : null;
  if (!repository) await checkEntryCount(top, home);
  const exclude = await excludeRules(top, repository, home);
  await createGitDir(gitDir, { attributes: VERBATIM, exclude });
  const listed = await listByRules({ kind: "own", gitDir, workTree: top, index: join(gitDir, "scan-index") });
  const tracked = await trackedFiles(top, repository ? ["", ...listed.nested] : listed.nested);

  const ownData = homeWithin(top, home);
  const isTheUsers = (path: string): boolean => ownData === undefined || !isWithin(ownData, path);
  const isFolder = (path: string): boolean => statOf(realPathOf(join(top, path)))?.isDirectory() === true;
  const hasDependencyName = (path: string): boolean => DEPENDENCY_NAMES.has(basename(path));
  // A rule such as `venv/` does not match a link to a folder, so git lists that as a file.
  const linked = listed.files.filter((path) => hasDependencyName(path) && !tracked.has(path) && isFolder(path));
  const ignored = [...listed.ignored, ...linked].filter((path) => !tracked.has(path) || !fileAt(top, path));

  const installed = ignored.filter(isTheUsers).flatMap((path) => {
    // A virtual environment has any name, and newer ones ignore themselves from the inside.
    if (basename(path) === "pyvenv.cfg" && path.includes("/")) return [dirname(path)];
    const usual = hasDependencyName(path) || INSTALLED_PART.test(path);
    return usual || (isFolder(path) && statOf(join(top, path, "pyvenv.cfg"))) ? [path] : [];
  });
  const isInstalled = underAny(installed);
  const others = ignored.filter((path) => isTheUsers(path) && !isInstalled(path));
  const wanted = [...installed, ...(await requested(top, relative(top, source.path), others, settings))];
  const dependencies = wanted
    .filter(isFolder)
    .map((path) => ({ path, from: realPathOf(join(top, path)) }))
    .filter(({ from }) => !isWithin(from, home) && !isWithin(from, top));

  const files = new Set(listed.files);
  for (const path of linked) files.delete(path);
  for (const path of tracked) if (!files.has(path) && fileAt(top, path)) files.add(path);
  const kept = [...files].filter(isTheUsers).sort();
  if (!repository) {
    checkFolderSize(top, { bytes: kept.reduce((sum, path) => sum + (statOf(join(top, path))?.size ?? 0), 0) });
  }
  const extras = wanted.filter((path) => isTheUsers(path) && !isFolder(path) && !files.has(path));
  return { repository, files: kept, ignored, dependencies, extras, exclude };
}
