import { ReeveError } from "../../domain/errors.ts";
import type { FileVersion } from "../../domain/ports/workspace.ts";
import { gitList, gitText, nulTerminated, type OwnRepo, runGit } from "./git.ts";

/** A file as a git tree holds it. */
export interface Entry {
  mode: string;
  oid: string;
}

export const MODES = { file: "100644", executable: "100755", link: "120000" } as const;
export const SUBMODULE_MODE = "160000";

export function kindOf({ mode }: Entry): FileVersion["kind"] {
  if (mode === MODES.link) return "link";
  return mode === MODES.executable ? "executable" : "file";
}

export async function listTree(repo: OwnRepo, tree: string): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  for (const record of await gitList(repo, ["ls-tree", "-r", "-z", "--full-tree", tree])) {
    const tab = record.indexOf("\t");
    const [mode = "", , oid = ""] = record.slice(0, tab).split(" ");
    entries.set(record.slice(tab + 1), { mode, oid });
  }
  return entries;
}

/** Sets paths in the index, and removes those given as null. */
export async function setEntries(repo: OwnRepo, entries: Iterable<readonly [string, Entry | null]>): Promise<void> {
  const all = [...entries];
  const removed = all.flatMap(([path, entry]) => (entry ? [] : [path]));
  const set = all.flatMap(([path, entry]) => (entry ? [`${entry.mode} ${entry.oid}\t${path}`] : []));
  if (removed.length > 0) {
    await runGit(repo, ["update-index", "--force-remove", "-z", "--stdin"], { input: nulTerminated(removed) });
  }
  if (set.length > 0) await runGit(repo, ["update-index", "-z", "--index-info"], { input: nulTerminated(set) });
}

const FEW_FILES = 200;
// Git compares each object of a pack under way with all before it, so large packs take quadratic time.
export const FILES_PER_PACK = 5000;

/** Stores working files and puts them in the index. Many go into packs: a loose object each is slow. */
export async function addFiles(repo: OwnRepo, paths: readonly string[]): Promise<void> {
  const config = paths.length > FEW_FILES ? ["core.bigFileThreshold=1", "pack.compression=0"] : [];
  for (let start = 0; start < paths.length; start += FILES_PER_PACK) {
    const input = nulTerminated(paths.slice(start, start + FILES_PER_PACK));
    await runGit(repo, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input, config });
  }
}

export function writeTree(repo: OwnRepo): Promise<string> {
  return gitText(repo, ["write-tree", "--missing-ok"]);
}

/** Stores contents and returns their ids, in order. */
export async function writeObjects(repo: OwnRepo, contents: readonly Uint8Array[]): Promise<string[]> {
  if (contents.length === 0) return [];
  const input = Buffer.concat(
    contents.flatMap((bytes, at) => [
      Buffer.from(`blob\nmark :${at + 1}\ndata ${bytes.length}\n`),
      bytes,
      Buffer.from(`\nget-mark :${at + 1}\n`),
    ]),
  );
  const config = ["fastimport.unpackLimit=0", "pack.compression=0", "core.fsync=none"];
  return (await gitText(repo, ["fast-import", "--quiet", "--depth=0"], { input, config })).split("\n");
}

export async function objectSizes(repo: OwnRepo, oids: readonly string[]): Promise<number[]> {
  if (oids.length === 0) return [];
  const sizes = await gitText(repo, ["cat-file", "--buffer", "--batch-check=%(objectsize)"], {
    input: oids.join("\n"),
  });
  return sizes.split("\n").map(Number);
}

export async function readObjects(repo: OwnRepo, oids: readonly string[]): Promise<Buffer[]> {
  if (oids.length === 0) return [];
  const { stdout } = await runGit(repo, ["cat-file", "--buffer", "--batch=%(objectsize)"], { input: oids.join("\n") });
  let offset = 0;
  return oids.map((oid) => {
    const start = stdout.indexOf("\n", offset) + 1;
    const size = Number(stdout.toString("latin1", offset, start));
    if (Number.isNaN(size)) throw new ReeveError("failed", `The git object ${oid} is missing from the repository.`);
    offset = start + size + 1;
    return stdout.subarray(start, start + size);
  });
}
