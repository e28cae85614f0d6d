import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { Source } from "../../domain/ports/workspace.ts";
import { fileError } from "./files.ts";
import { gitList, gitText, MAY_BE_ABSENT, type Repo, runGit } from "./git.ts";
import { isWithin } from "./paths.ts";
import { checkRemote, looksRemote } from "./remote.ts";

export type LocalSource = Exclude<Source, { kind: "remote" }>;

export function topOf(source: LocalSource): string {
  return source.kind === "git" ? source.top : source.path;
}

function readableFolder(location: string): string {
  try {
    const path = realpathSync.native(location);
    if (!statSync(path).isDirectory()) throw new ReeveError("invalid", `${location} is a file, not a folder.`);
    accessSync(path, constants.R_OK | constants.X_OK);
    return path;
  } catch (error) {
    throw fileError("use the folder", location, error);
  }
}

export async function resolveSource(location: string, ref?: string): Promise<Source> {
  if (looksRemote(location)) {
    checkRemote(location, ref);
    return ref === undefined ? { kind: "remote", url: location } : { kind: "remote", url: location, ref };
  }
  const path = readableFolder(location);
  if (ref !== undefined) {
    throw new ReeveError("invalid", `A ref goes with a git URL. To start from ${ref}, use file://${path}.`);
  }
  let top = path;
  while (!existsSync(join(top, ".git"))) {
    if (top === dirname(top)) return { kind: "folder", path };
    top = dirname(top);
  }
  // Asking git costs more than all the rest of starting a run, and its answer holds while that `.git` is the nearest.
  const key = `${top}\0${path}`;
  const source = knownSources.get(key) ?? askGit(path);
  knownSources.set(key, source);
  source.catch(() => knownSources.delete(key));
  return source;
}

const knownSources = new Map<string, Promise<Source>>();

async function askGit(path: string): Promise<Source> {
  const repo: Repo = { kind: "user", folder: path };
  const found = await runGit(repo, ["rev-parse", "--show-toplevel"], { accept: (code) => code === 128 });
  if (found.code !== 0) {
    if (found.stderr.includes("not a git repository (or any")) return { kind: "folder", path };
    throw new ReeveError("invalid", `Cannot use ${path}: ${found.stderr.replace(/^fatal: /, "")}`);
  }
  const top = await realpath(found.stdout.toString().replace(/\n$/, ""));
  if (top === path) return { kind: "git", path, top };
  // A folder that its repository ignores, as under a home directory kept in git, is a project of its own.
  const apart = !isWithin(top, path) || (await runGit(repo, ["check-ignore", "-q", "."], MAY_BE_ABSENT)).code === 0;
  return apart ? { kind: "folder", path } : { kind: "git", path, top };
}

export interface Repository {
  repo: Repo;
  gitDir: string;
  /** Differs from `gitDir` in a linked worktree. */
  commonDir: string;
  objects: string;
  objectFormat: string;
}

export async function repositoryAt(top: string): Promise<Repository> {
  const repo: Repo = { kind: "user", folder: top };
  const answer = await gitText(repo, ["rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-object-format"]);
  const [gitDir = "", common = "", objectFormat = ""] = answer.split("\n");
  const commonDir = resolve(top, common);
  return { repo, gitDir, commonDir, objects: join(commonDir, "objects"), objectFormat };
}

export async function commitAt(repo: Repo, ref: string): Promise<string | null> {
  return (await gitText(repo, ["rev-parse", "-q", "--verify", `${ref}^{commit}`], MAY_BE_ABSENT)) || null;
}

/** The settings whose lower-case names match a regular expression. */
export async function configOf(repo: Repo, names: string): Promise<Map<string, string>> {
  const records = await gitList(repo, ["config", "-z", "--get-regexp", names], MAY_BE_ABSENT, () => undefined);
  return new Map(
    records.map((record) => {
      const [name = "", ...value] = record.split("\n");
      return [name, value.length > 0 ? value.join("\n") : "true"];
    }),
  );
}

/** The user's settings for how working files are stored, as lines for a `core` section. */
export async function storageSettings(repo: Repo): Promise<string[]> {
  const settings = await configOf(repo, "^core\\.(autocrlf|eol|filemode|symlinks)$");
  return [...settings].map(([name, value]) => `${name.slice("core.".length)} = ${JSON.stringify(value)}`);
}
