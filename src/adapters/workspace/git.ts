import { isUtf8 } from "node:buffer";
import { spawn } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { ReeveError } from "../../domain/errors.ts";

/**
 * Where git runs. `user` is a repository of the user's, with their configuration, so it gets only
 * commands that look at no working file. `own` is a git directory that Reeve wrote: no configuration
 * there defines a filter or a driver, so no `.gitattributes` can start one.
 */
export type Repo =
  { kind: "user"; folder: string } | { kind: "own"; gitDir: string; workTree?: string; index?: string };

export type OwnRepo = Extract<Repo, { kind: "own" }>;

export interface GitOptions {
  input?: string | Uint8Array;
  config?: readonly string[];
  env?: Record<string, string>;
  /** Exit codes besides 0 that are an answer, not a failure. */
  accept?: (code: number) => boolean;
}

export interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** Attributes under which git stores and checks out exactly the bytes that it is given. */
export const VERBATIM = "* -text -eol -filter -ident -working-tree-encoding !diff\n";

const TIMEOUT_MS = 10 * 60_000;
// Before 2.36, git takes `false` for the name of a monitor to run.
const ALWAYS = [`core.hooksPath=${devNull}`, "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false"];
const OWN = [`core.excludesFile=${devNull}`, `core.attributesFile=${devNull}`, "core.protectNTFS=false"];

/** Most of git's variables point it at another repository. These hold the user's settings and ways of signing in. */
const USERS_OWN = /^GIT_(SSH|SSL_|ASKPASS$|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_))/;

function environment(repo: Repo): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith("GIT_") || (repo.kind === "user" && USERS_OWN.test(name)),
  );
  const common = {
    ...Object.fromEntries(inherited),
    LC_ALL: "C",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    GIT_NO_LAZY_FETCH: "1",
    // Else glibc hands zlib's buffers back to the kernel after every file, which doubles the time for many.
    MALLOC_TRIM_THRESHOLD_: String(64 * 1024 * 1024),
  };
  if (repo.kind === "user") return common;
  return {
    ...common,
    // Not GIT_CONFIG_GLOBAL, which git knows only from 2.32. This also keeps ~/.netrc out.
    HOME: devNull,
    XDG_CONFIG_HOME: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_DIR: repo.gitDir,
    GIT_WORK_TREE: repo.workTree,
    GIT_INDEX_FILE: repo.index,
  };
}

export function runGit(repo: Repo, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const folder = repo.kind === "user" ? repo.folder : (repo.workTree ?? repo.gitDir);
  const config = [...ALWAYS, ...(repo.kind === "own" ? OWN : []), ...(options.config ?? [])];
  return new Promise((resolve, reject) => {
    const child = spawn("git", ["-C", folder, ...config.flatMap((setting) => ["-c", setting]), ...args], {
      env: { ...environment(repo), ...options.env },
      // Ctrl-C goes to the terminal's whole group. It should pause the run, not fail it by killing git.
      detached: true,
    });
    const timer = setTimeout(() => child.kill("SIGKILL"), TIMEOUT_MS).unref();
    const out: Buffer[] = [];
    const err: Buffer[] = [];
    child.stdout.on("data", (chunk: Buffer) => out.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => err.push(chunk));
    child.on("error", (cause) => {
      reject(new ReeveError("failed", `Could not start git (${cause.message}). Is it installed?`, { cause }));
    });
    // A git that stops reading has ended, and its exit status says why.
    child.stdin.on("error", (error: NodeJS.ErrnoException) => error.code === "EPIPE" || reject(error));
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      const stderr = Buffer.concat(err).toString().trim();
      if (code !== null && (code === 0 || options.accept?.(code)))
        resolve({ code, stdout: Buffer.concat(out), stderr });
      else reject(new ReeveError("failed", `git ${args[0]} failed in ${folder}: ${stderr || (signal ?? code)}`));
    });
    child.stdin.end(options.input);
  });
}

/** For the commands that say "no" or "none" with exit code 1. */
export const MAY_BE_ABSENT: GitOptions = { accept: (code) => code === 1 };

export async function gitText(repo: Repo, args: readonly string[], options?: GitOptions): Promise<string> {
  return (await runGit(repo, args, options)).stdout.toString().replace(/\n$/, "");
}

/** The records of a command run with `-z`. `nameIn` gives a record's file name, if it has one that must be exact. */
export async function gitList(
  repo: Repo,
  args: readonly string[],
  options?: GitOptions,
  nameIn = (record: string): string | undefined => record,
): Promise<string[]> {
  const { stdout, stderr } = await runGit(repo, args, options);
  // Git only warns of a folder that it cannot list, and the files in it would then look deleted.
  const unreadable = /could not open directory '(.*)': (Permission denied)/.exec(stderr);
  if (unreadable) throw new ReeveError("invalid", `Cannot read the folder ${unreadable[1]}: permission denied.`);
  const records = stdout.toString().split("\0").slice(0, -1);
  const name = isUtf8(stdout) ? undefined : records.map(nameIn).find((found) => found?.includes("\uFFFD"));
  if (name) throw new ReeveError("invalid", `The file name "${name}" is not valid UTF-8. Rename the file.`);
  return records;
}

export function nulTerminated(records: readonly string[]): string {
  return records.map((record) => `${record}\0`).join("");
}

export interface GitDirContents {
  objectFormat?: string;
  /** `name = value` lines for the `core` section. */
  core?: readonly string[];
  attributes?: string;
  exclude?: string;
  /** Other object folders to read from. */
  alternates?: readonly string[];
}

/** What `git init` makes, without a process or the user's templates. */
export async function createGitDir(gitDir: string, contents: GitDirContents): Promise<void> {
  const { objectFormat = "sha1", core = [], attributes = "", exclude = "", alternates = [] } = contents;
  const format =
    objectFormat === "sha1"
      ? ["repositoryformatversion = 0"]
      : ["repositoryformatversion = 1", "[extensions]", `objectformat = ${objectFormat}`];
  const files = {
    HEAD: "ref: refs/heads/main\n",
    config: ["[core]", ...core, ...format, ""].join("\n"),
    "info/attributes": attributes,
    "info/exclude": exclude,
    "objects/info/alternates": alternates.map((path) => `${path}\n`).join(""),
  };
  for (const folder of ["objects/info", "refs", "info"]) await mkdir(join(gitDir, folder), { recursive: true });
  await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(gitDir, name), text)));
}
