import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { FoundText } from "../../domain/ports/files.ts";

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_TOTAL_BYTES = 256 * 1024 * 1024;
const MAX_ENTRIES = 500_000;
const SKIPPED = new Set(["node_modules", ".git", ".venv", "venv", "__pycache__"]);

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "there is no such file or folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
};

export function reasonOf(error: unknown): string {
  return REASONS[error instanceof Error && "code" in error ? String(error.code) : ""] ?? messageOf(error);
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

async function read(file: string, absolute: string): Promise<FoundText> {
  try {
    const found = await stat(absolute);
    if (!found.isFile()) return { file, problem: "it is not a regular file" };
    if (found.size > MAX_FILE_BYTES) return { file, problem: "it is over the limit of 1 MB" };
    return { file, text: new TextDecoder("utf-8", { fatal: true }).decode(await readFile(absolute)) };
  } catch (error) {
    return { file, problem: reasonOf(error) };
  }
}

export async function findTexts(base: string, path: string, accept: (path: string) => boolean): Promise<FoundText[]> {
  const top = await realpath(resolve(base, path)).catch((error) => {
    throw new ReeveError("invalid", `${path} cannot be read: ${reasonOf(error)}.`);
  });
  if (!(await stat(top)).isDirectory()) return [await read(path, top)];

  const found: FoundText[] = [];
  let entriesSeen = 0;
  let bytesRead = 0;
  async function follow(link: string): Promise<FoundText> {
    const file = join(path, link);
    const target = await realpath(join(top, link)).catch(() => undefined);
    if (target && isInside(top, target)) return read(file, target);
    return { file, problem: `it is a link that leads ${target ? `out of ${path}` : "nowhere"}` };
  }
  /** A linked folder is never entered, but nobody should wonder where its files went. */
  async function hidesFiles(link: string): Promise<boolean> {
    const target = await realpath(join(top, link)).catch(() => undefined);
    if (!target || isInside(top, target)) return false;
    return (await readdir(target).catch(() => [])).some((name) => accept(`${link}/${name}`));
  }
  async function walk(folder: string): Promise<void> {
    const entries = await readdir(join(top, folder), { withFileTypes: true }).catch((error) => {
      found.push({ file: join(path, folder), problem: reasonOf(error) });
      return [];
    });
    entriesSeen += entries.length;
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (entriesSeen > MAX_ENTRIES || bytesRead > MAX_TOTAL_BYTES)
        throw new ReeveError("invalid", `${path} is over the limit of ${MAX_ENTRIES} files or 256 MB. Name less.`);
      const inner = folder ? `${folder}/${entry.name}` : entry.name;
      if (SKIPPED.has(entry.name) || entry.name.startsWith("._")) continue;
      if (entry.isDirectory()) await walk(inner);
      else if (accept(inner)) {
        const text = await (entry.isSymbolicLink() ? follow(inner) : read(join(path, inner), join(top, inner)));
        if ("text" in text) bytesRead += text.text.length;
        found.push(text);
      } else if (entry.isSymbolicLink() && (await hidesFiles(inner))) {
        found.push({ file: join(path, inner), problem: `it is a link that leads out of ${path}; name it by itself` });
      }
    }
  }
  await walk("");
  return found;
}
