import { constants, existsSync, type Stats } from "node:fs";
import { type FileHandle, lstat, mkdir, open, readlink, realpath, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { ReeveError } from "../../domain/errors.ts";

/** The most that a tool holds of one file. */
export const MAX_FILE_BYTES = 64 * 1024 * 1024;

const REASONS: Record<string, string> = {
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk is full",
  ENOTDIR: "a part of the path is a file, not a folder",
  ELOOP: "it has been replaced with a link",
  ENAMETOOLONG: "the name is too long",
};

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? "";
}

export async function ifPresent<T>(look: Promise<T>): Promise<T | undefined> {
  try {
    return await look;
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Node's messages name host paths, which mean nothing to the caller. */
export async function explained<T>(action: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const reason = REASONS[codeOf(error)];
    throw reason ? new ReeveError("failed", `Cannot ${action}: ${reason}.`, { cause: error }) : error;
  }
}

/** Where the system can name an open file, no later swap of a link changes what that name means. */
function pinned(handle: FileHandle, path: string): string {
  return process.platform === "linux" && existsSync("/proc/self/fd") ? `/proc/self/fd/${handle.fd}` : path;
}

/** Works in a folder by a name that stays true. `host` must be reachable with no link. */
async function inFolder<T>(host: string, work: (folder: string, handle: FileHandle) => Promise<T>): Promise<T> {
  const handle = await open(host, constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const folder = pinned(handle, host);
    if ((await realpath(folder)) !== host) {
      throw new ReeveError("conflict", "A folder in the path has been moved or replaced with a link. Call again.");
    }
    return await work(folder, handle);
  } finally {
    await handle.close();
  }
}

function requireFile(stats: Stats, path: string): void {
  if (stats.isDirectory()) throw new ReeveError("invalid", `${path} is a folder. Use list_files to see its files.`);
  if (!stats.isFile()) throw new ReeveError("invalid", `${path} is not a regular file.`);
}

/** Opens a regular file for reading; undefined if it is missing. Never waits on a FIFO or opens a device. */
export function withFile<T>(
  host: string,
  path: string,
  work: (file: FileHandle, stats: Stats) => Promise<T>,
): Promise<T | undefined> {
  const read = async (folder: string): Promise<T> => {
    const name = join(folder, basename(host));
    requireFile(await lstat(name), path);
    const file = await open(name, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const stats = await file.stat();
      requireFile(stats, path);
      return await work(file, stats);
    } finally {
      await file.close();
    }
  };
  return ifPresent(inFolder(dirname(host), read));
}

export interface Content {
  bytes: Buffer;
  /** Absent for a new file. */
  attributes?: { mode: number; uid: number; gid: number };
}

export function readContent(host: string, path: string): Promise<Content | undefined> {
  return withFile(host, path, async (file, { size, mode, uid, gid }) => {
    if (size > MAX_FILE_BYTES) throw new ReeveError("invalid", `${path} is over 64 MiB. Change it with run_command.`);
    return { bytes: await file.readFile(), attributes: { mode: mode & 0o7777, uid, gid } };
  });
}

export async function linkTarget(host: string): Promise<string | undefined> {
  return (await ifPresent(lstat(host)))?.isSymbolicLink() ? readlink(host) : undefined;
}

/** One level at a time, since a recursive `mkdir` would follow a link. */
async function makeFolder(host: string): Promise<void> {
  if (await ifPresent(lstat(host))) return;
  await makeFolder(dirname(host));
  await inFolder(dirname(host), async (parent, handle) => {
    // Recursive only so that it is no error if a parallel call has just made it.
    await mkdir(join(parent, basename(host)), { recursive: true });
    await handle.sync();
  });
}

/** A reader sees the old file or the new one, and so does a machine that loses power. */
export async function replaceFile(host: string, content: Content, temporaryName: string): Promise<void> {
  await makeFolder(dirname(host));
  await inFolder(dirname(host), async (folder, handle) => {
    const temporary = join(folder, temporaryName);
    await rm(temporary, { force: true });
    try {
      await createFile(temporary, content);
      await rename(temporary, join(folder, basename(host)));
    } catch (error) {
      await rm(temporary, { force: true });
      throw error;
    }
    await handle.sync();
  });
}

async function createFile(path: string, { bytes, attributes }: Content): Promise<void> {
  const file = await open(path, "wx", attributes?.mode);
  try {
    await file.writeFile(bytes);
    if (attributes && process.getuid?.() === 0) await file.chown(attributes.uid, attributes.gid);
    if (attributes) await file.chmod(attributes.mode);
    await file.sync();
  } finally {
    await file.close();
  }
}

export async function removeFile(host: string): Promise<void> {
  await ifPresent(
    inFolder(dirname(host), async (folder, handle) => {
      await rm(join(folder, basename(host)), { force: true });
      await handle.sync();
    }),
  );
}
