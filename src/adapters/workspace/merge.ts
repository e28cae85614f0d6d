import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { Blobs } from "../../domain/ports/blobs.ts";
import type { FileChange, FileVersion } from "../../domain/ports/workspace.ts";
import { mapBounded } from "./concurrency.ts";
import { type OwnRepo, runGit } from "./git.ts";

/** A file's kind and bytes, or null for no file. */
export type Content = { kind: FileVersion["kind"]; bytes: Uint8Array } | null;

export interface Change {
  path: string;
  before: Content;
  after: Content;
}

export interface Conflict {
  path: string;
  reason: string;
}

export function loadChanges(blobs: Blobs, files: readonly FileChange[]): Promise<Change[]> {
  const load = async (version: FileVersion | null): Promise<Content> =>
    version && { kind: version.kind, bytes: await blobs.get(version.blob) };
  return mapBounded(files, async ({ path, before, after }) => ({
    path,
    before: await load(before),
    after: await load(after),
  }));
}

export function isSame(a: Content, b: Content): boolean {
  return a && b ? a.kind === b.kind && Buffer.compare(a.bytes, b.bytes) === 0 : a === b;
}

export function refuseConflicts(summary: string, conflicts: readonly Conflict[]): void {
  if (conflicts.length === 0) return;
  const lines = conflicts.map(({ path, reason }) => `  ${path}: ${reason}`).sort();
  throw new ReeveError("conflict", [`${summary} Nothing was changed.`, ...lines].join("\n"));
}

async function mergeBytes(
  repo: OwnRepo,
  mine: Uint8Array,
  base: Uint8Array,
  other: Uint8Array,
): Promise<Uint8Array | string> {
  if (Buffer.compare(mine, base) === 0) return other;
  if (Buffer.compare(other, base) === 0 || Buffer.compare(other, mine) === 0) return mine;
  const sides = [mine, base, other];
  if (sides.some((bytes) => bytes.subarray(0, 8000).includes(0))) return "both changed this binary file";
  const files = await mapBounded(sides, async (bytes) => {
    const file = join(repo.gitDir, `merge-${randomUUID()}`);
    await writeFile(file, bytes);
    return file;
  });
  // The exit code counts the conflicts, up to 127.
  const { code, stdout } = await runGit(repo, ["merge-file", "-p", "-q", ...files], { accept: (n) => n < 128 });
  return code === 0 ? stdout : "both changed the same lines";
}

/** Makes the change on `current`, which may have moved on from `before`. */
export async function mergeChange(
  repo: OwnRepo,
  { path, before, after }: Change,
  current: Content,
): Promise<Change | Conflict> {
  if (isSame(current, before) || isSame(current, after)) return { path, before: current, after };
  if (!before) return { path, reason: "a different file of this name exists" };
  if (!current) return { path, reason: "the file to be changed is not there" };
  if (!after) return { path, reason: "the file to be deleted has other changes" };
  if ([before, after, current].some(({ kind }) => kind === "link")) return { path, reason: "both changed this link" };
  const bytes = await mergeBytes(repo, current.bytes, before.bytes, after.bytes);
  if (typeof bytes === "string") return { path, reason: bytes };
  return { path, before: current, after: { kind: after.kind === before.kind ? current.kind : after.kind, bytes } };
}

/** Splits the results of merging, and drops the changes that were there already. */
export function sortOut(results: readonly (Change | Conflict)[]): { changes: Change[]; conflicts: Conflict[] } {
  return {
    changes: results.flatMap((result) => ("reason" in result || isSame(result.before, result.after) ? [] : [result])),
    conflicts: results.filter((result) => "reason" in result),
  };
}
