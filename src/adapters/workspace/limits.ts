import { ReeveError } from "../../domain/errors.ts";

const MIB = 1024 * 1024;
const MAX_CHANGED_FILE_BYTES = 100 * MIB;
const MAX_CHANGES_BYTES = 1024 * MIB;
const MAX_FOLDER_ENTRIES = 200_000;
const MAX_FOLDER_BYTES = 2048 * MIB;

/** Changes pass through memory on their way to a diff or a merge, so they are bounded. */
export function checkChangeSizes(files: readonly { path: string; size: number }[]): void {
  const large = files.find(({ size }) => size > MAX_CHANGED_FILE_BYTES);
  if (large) {
    const limit = `a changed file can be at most ${MAX_CHANGED_FILE_BYTES / MIB} MiB`;
    throw new ReeveError("invalid", `${large.path} is ${Math.ceil(large.size / MIB)} MiB, and ${limit}.`);
  }
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_CHANGES_BYTES) {
    throw new ReeveError("invalid", `The changed files come to more than ${MAX_CHANGES_BYTES / MIB} MiB.`);
  }
}

/** A plain folder this large is more likely a home directory than a project. */
export function checkFolderSize(
  folder: string,
  { entries = 0, bytes = 0 }: { entries?: number; bytes?: number },
): void {
  if (entries <= MAX_FOLDER_ENTRIES && bytes <= MAX_FOLDER_BYTES) return;
  const amount =
    entries > MAX_FOLDER_ENTRIES ? `${MAX_FOLDER_ENTRIES.toLocaleString("en")} files` : `${MAX_FOLDER_BYTES / MIB} MiB`;
  throw new ReeveError(
    "invalid",
    `${folder} holds more than ${amount}, the limit for a folder that is not a git repository. ` +
      "Run Reeve in the project's own folder, or make this one a repository.",
  );
}
