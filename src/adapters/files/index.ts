import { createReadStream, existsSync, realpathSync, statSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { ReeveError } from "../../domain/errors.ts";
import type { TextFiles } from "../../domain/ports/files.ts";
import { findTexts, isInside, reasonOf } from "./find.ts";

const MAX_INSTRUCTION_BYTES = 128 * 1024;

async function writeTexts(folder: string, texts: Record<string, string>): Promise<string[]> {
  const files = Object.entries(texts).map(([path, text]) => ({ target: resolve(folder, path), text }));
  const missing = files.filter(({ target }) => !existsSync(target));
  try {
    for (const { target, text } of files) {
      if (!isInside(folder, target)) throw new ReeveError("invalid", `${target} is outside ${folder}.`);
      if (existsSync(target) && (await readFile(target, "utf8")) !== text)
        throw new ReeveError(
          "conflict",
          `${target} already exists, with other content. Move it, or name another folder.`,
        );
    }
    for (const { target, text } of missing) {
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, text, { flag: "wx" });
    }
  } catch (error) {
    if (error instanceof ReeveError) throw error;
    throw new ReeveError("invalid", `${folder} cannot be written to: ${reasonOf(error)}.`);
  }
  return files.map(({ target }) => target);
}

/** Top first. Outside a repository, only the folder itself. */
function foldersDownTo(folder: string): string[] {
  const folders = [folder];
  for (let current = folder; !existsSync(join(current, ".git")); current = dirname(current)) {
    if (dirname(current) === current) return [folder];
    folders.unshift(dirname(current));
  }
  return folders;
}

// The look-ups are synchronous: every agent task makes them, and they cost less than a trip to the thread pool.
async function readDownTo(folder: string, names: readonly string[]): Promise<{ file: string; text: string }[]> {
  const folders = foldersDownTo(folder);
  const [top = folder] = folders;
  const isOwnMarkdown = (path: string): boolean => {
    if (!existsSync(path)) return false;
    const target = realpathSync.native(path);
    return isInside(realpathSync.native(top), target) && /\.md$/i.test(target) && statSync(target).isFile();
  };
  const paths = folders.flatMap((each) => names.map((name) => join(each, name)).find(isOwnMarkdown) ?? []);
  return Promise.all(
    paths.map(async (path) => ({
      file: relative(top, path),
      text: await textOf(createReadStream(path, { end: MAX_INSTRUCTION_BYTES - 1 })).catch((error) => {
        throw new ReeveError("invalid", `${path} cannot be read: ${reasonOf(error)}.`);
      }),
    })),
  );
}

/** Relative paths are taken from `base`. */
export function textFiles(base: string): TextFiles {
  return {
    findTexts: (path, accept) => findTexts(base, path, accept),
    writeTexts: (folder, texts) => writeTexts(resolve(base, folder), texts),
    readDownTo: (folder, names) => readDownTo(resolve(base, folder), names),
  };
}
