import { dirname, relative } from "node:path";
import { secretFileMatcher } from "../../domain/secret-files.ts";
import { isSkillFile } from "../../knowledge/behaviors/skill-file.ts";
import type { Context } from "../context.ts";

const MAX_FILES = 100;
const MAX_FILE_CHARS = 200_000;
const MAX_BUNDLE_CHARS = 1_000_000;
const MAX_NAMED = 50;

const USUAL_FOLDERS = /^(?:references?|scripts|assets|templates|examples)\//i;
const HIDDEN = /(?:^|\/)\./;

export interface Bundle {
  /** By path from the skill's folder. */
  files: Record<string, string>;
  /** Each file beside the skill that did not come with it, and why. */
  leftOut: { file: string; reason: string }[];
}

/** A skill may sit at the top of a whole repository, so only what it names, or keeps in the usual folders, is its own. */
function isNamedIn(instruction: string, path: string): boolean {
  const [top] = path.split("/");
  const text = instruction.toLowerCase();
  return USUAL_FOLDERS.test(path) || text.includes(path.toLowerCase()) || text.includes(`${top?.toLowerCase()}/`);
}

/** The text files that belong to the skill in `file`. Those of a skill further down are that one's. */
export async function readBundle({ files: disk }: Context, file: string, instruction: string): Promise<Bundle> {
  const bundle: Bundle = { files: {}, leftOut: [] };
  if (!isSkillFile(file.replaceAll("\\", "/"))) return bundle;
  const folder = dirname(file);
  const all: string[] = [];
  await disk.findTexts(folder, (path) => {
    all.push(path);
    return false;
  });
  const nested = all.filter((path) => isSkillFile(path) && path.includes("/")).map((path) => `${dirname(path)}/`);
  const own = all.filter((path) => !isSkillFile(path) && !nested.some((inner) => path.startsWith(inner)));

  const isSecret = secretFileMatcher([]);
  const wanted = new Set<string>();
  const leave = (path: string, reason: string): void => void bundle.leftOut.push({ file: path, reason });
  // What an agent can use most is the prose, so that has the first claim on the limits.
  const isProse = (path: string): number => Number(/\.(md|txt)$/i.test(path));
  const byUse = (a: string, b: string): number => isProse(b) - isProse(a);
  for (const path of own.sort(byUse)) {
    if (HIDDEN.test(path) || isSecret(path)) leave(path, "it is hidden, or may hold a secret");
    else if (!isNamedIn(instruction, path)) leave(path, "the skill does not name it");
    else if (wanted.size === MAX_FILES) leave(path, `a skill has at most ${MAX_FILES} files`);
    else wanted.add(path);
  }

  let room = MAX_BUNDLE_CHARS;
  const found = wanted.size > 0 ? await disk.findTexts(folder, (path) => wanted.has(path)) : [];
  for (const entry of found.sort((a, b) => byUse(a.file, b.file))) {
    const path = relative(folder, entry.file).replaceAll("\\", "/");
    if ("problem" in entry) leave(path, entry.problem);
    else if (entry.text.length > Math.min(room, MAX_FILE_CHARS))
      leave(path, `a file has at most ${MAX_FILE_CHARS} characters, and a skill's files ${MAX_BUNDLE_CHARS}`);
    else {
      bundle.files[path] = entry.text;
      room -= entry.text.length;
    }
  }
  const unnamed = bundle.leftOut.splice(MAX_NAMED).length;
  if (unnamed > 0) leave(`${unnamed} more`, "for reasons like these");
  return bundle;
}
