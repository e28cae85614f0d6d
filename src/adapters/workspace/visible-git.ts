import { copyFile, mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { textIfPresent } from "./files.ts";
import { createGitDir, gitText, MAY_BE_ABSENT, runGit } from "./git.ts";
import { type Repository, storageSettings } from "./source.ts";

/** Where a sandbox shows the user's objects, since the copy covers their usual path. */
export const BORROWED_OBJECTS = ".git/borrowed";

/**
 * Gives a copy the `.git` that commands see: the user's history, branches and index, and none of their
 * remotes, hooks or other settings. Reeve runs nothing in it once a command could have been there.
 */
export async function createVisibleGit(user: Repository, head: string | null, tree: string): Promise<void> {
  const gitDir = join(tree, ".git");
  const namespaces = ["refs/heads", "refs/tags", "refs/remotes"];
  const [core, branch, refs] = await Promise.all([
    storageSettings(user.repo),
    gitText(user.repo, ["symbolic-ref", "-q", "HEAD"], MAY_BE_ABSENT),
    gitText(user.repo, ["for-each-ref", "--format=%(objectname) %(refname)", ...namespaces]),
  ]);
  await createGitDir(gitDir, {
    objectFormat: user.objectFormat,
    core,
    attributes: await textIfPresent(join(user.commonDir, "info/attributes")),
    exclude: await textIfPresent(join(user.commonDir, "info/exclude")),
    alternates: [join("../..", BORROWED_OBJECTS), user.objects],
  });
  await mkdir(join(tree, BORROWED_OBJECTS));
  await writeFile(join(gitDir, "HEAD"), branch ? `ref: ${branch}\n` : `${head}\n`);
  const others = refs.split("\n").filter((line) => line !== "" && !line.endsWith(` ${branch}`));
  const lines = branch && head ? [...others, `${head} ${branch}`] : others;
  await writeFile(join(gitDir, "packed-refs"), lines.map((line) => `${line}\n`).join(""));

  const shallow = await textIfPresent(join(user.commonDir, "shallow"));
  if (shallow !== undefined) await writeFile(join(gitDir, "shallow"), shallow);
  for (const name of await readdir(user.gitDir)) {
    if (name === "index" || name.startsWith("sharedindex."))
      await copyFile(join(user.gitDir, name), join(gitDir, name));
  }
  // Commands cannot write the index, so without this every `git status` would read every file.
  const refresh = ["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"];
  await runGit({ kind: "own", gitDir, workTree: tree }, refresh, MAY_BE_ABSENT);
}
