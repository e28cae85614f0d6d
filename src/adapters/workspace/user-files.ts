import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { mkdir, open, readFile, readlink, rename, rm, symlink, unlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { mapBounded } from "./concurrency.ts";
import { fileAt, fileError, hasCode, obstacleAbove, pruneFolders, removeIfEmpty, statOf, walk } from "./files.ts";
import { checkChangeSizes } from "./limits.ts";
import type { Change, Conflict, Content } from "./merge.ts";
import { isWithin, parentsOf } from "./paths.ts";

/** The user's file as it is now. A folder, or anything behind a link, is no file. */
export async function currentContent(top: string, path: string): Promise<Content> {
  const stats = fileAt(top, path);
  if (!stats) return null;
  checkChangeSizes([{ path, size: stats.size }]);
  const file = join(top, path);
  try {
    if (stats.isSymbolicLink()) return { kind: "link", bytes: await readlink(file, "buffer") };
    return { kind: stats.mode & 0o100 ? "executable" : "file", bytes: await readFile(file) };
  } catch (error) {
    throw fileError("read", file, error);
  }
}

/** The files that cannot be written because something stands in their way that the changes do not remove. */
export async function obstructions(top: string, changes: readonly Change[]): Promise<Conflict[]> {
  const deleted = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const conflicts: Conflict[] = [];
  for (const { path } of changes.filter(({ after }) => after)) {
    const obstacle = obstacleAbove(top, path);
    if (obstacle !== undefined) {
      if (!deleted.has(obstacle)) conflicts.push({ path, reason: `${obstacle} is a link or a file, not a folder` });
    } else if (statOf(join(top, path))?.isDirectory()) {
      let occupied = false;
      await walk(join(top, path), (inner, entry) => {
        occupied ||= !entry.isDirectory() && !deleted.has(`${path}/${inner}`);
        return !occupied;
      });
      if (occupied) conflicts.push({ path, reason: "a folder of this name holds other files" });
    }
  }
  return conflicts;
}

/** The old permissions, changed only as far as the file became or stopped being executable. */
function permissions(old: Stats, executable: boolean): number {
  const mode = old.mode & 0o7777;
  if (executable === Boolean(mode & 0o100)) return mode;
  return executable ? mode | 0o100 | ((mode & 0o044) >> 2) : mode & ~0o111;
}

async function writeDurably(
  file: string,
  { kind, bytes }: NonNullable<Content>,
  old: Stats | undefined,
): Promise<void> {
  const fresh = kind === "executable" ? 0o777 : 0o666;
  const handle = await open(file, "wx", old ? 0o600 : fresh);
  try {
    await handle.writeFile(bytes);
    if (old) {
      // Only root may give a file away, and only a member may give it to a group.
      await handle.chown(old.uid, old.gid).catch((error: unknown) => {
        if (!hasCode(error, "EPERM", "EINVAL", "ENOTSUP")) throw error;
      });
      await handle.chmod(permissions(old, kind === "executable"));
    }
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Only folders are left in it by now; one that has gained a file stays, and the rename then fails. */
async function removeFolders(folder: string): Promise<void> {
  const folders = [folder];
  await walk(folder, (path, entry) => entry.isDirectory() && folders.push(join(folder, path)) > 0);
  for (const path of folders.reverse()) await removeIfEmpty(path);
}

async function replaceFile(file: string, content: NonNullable<Content>): Promise<void> {
  // The same name each time, so that a second attempt clears what a crash left.
  const name = createHash("sha256").update(basename(file)).digest("hex").slice(0, 16);
  const partial = join(dirname(file), `.reeve-${name}`);
  const old = statOf(file);
  if (statOf(partial)) await unlink(partial);
  try {
    if (content.kind === "link") await symlink(Buffer.from(content.bytes), partial);
    else await writeDurably(partial, content, old?.isFile() ? old : undefined);
    if (old?.isDirectory()) await removeFolders(file);
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  }
}

async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, "r");
  await handle.sync().finally(() => handle.close());
}

/** Makes the `pending` changes. Folders are tidied and flushed for `all`, which a crash may have cut short. */
export async function writeChanges(
  top: string,
  prefix: string,
  all: readonly Change[],
  pending: readonly Change[],
): Promise<void> {
  const each = (paths: readonly string[], doing: string, job: (file: string) => Promise<unknown>): Promise<unknown> =>
    mapBounded(paths, (path) =>
      job(join(top, path)).catch((error: unknown) => Promise.reject(fileError(doing, join(top, path), error))),
    );
  const deletions = (changes: readonly Change[]): string[] => changes.flatMap(({ path, after }) => (after ? [] : path));
  const writes = pending.flatMap(({ path, after }) => (after ? [{ path, after }] : []));

  await each(deletions(pending), "delete", unlink);
  await each([...new Set(writes.map(({ path }) => dirname(path)))], "create", (dir) => mkdir(dir, { recursive: true }));
  await mapBounded(writes, ({ path, after }) =>
    replaceFile(join(top, path), after).catch((error: unknown) => {
      throw fileError("write", join(top, path), error);
    }),
  );
  await pruneFolders(top, deletions(all), (folder) => isWithin(folder, prefix));
  const folders = [...new Set(["", ...all.flatMap(({ path }) => parentsOf(path))])];
  await each(
    folders.filter((folder) => statOf(join(top, folder))?.isDirectory()),
    "flush",
    syncFolder,
  );
}
