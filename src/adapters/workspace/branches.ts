import { ReeveError } from "../../domain/errors.ts";
import { storeSide } from "./diffs.ts";
import { gitText, type OwnRepo, type Repo, runGit } from "./git.ts";
import type { Change } from "./merge.ts";
import { setEntries, writeTree } from "./objects.ts";
import { parentsOf } from "./paths.ts";
import { indexOf } from "./rebase.ts";
import { commitAt, configOf } from "./source.ts";

const DURABLE = ["core.fsync=committed,reference"];

export async function refOf(user: Repo, name: string): Promise<string> {
  const ref = `refs/heads/${name}`;
  const { code } = await runGit(user, ["check-ref-format", ref], { accept: (exit) => exit === 1 });
  if (code !== 0 || name.startsWith("-") || name === "HEAD") {
    throw new ReeveError("invalid", `"${name}" is not a valid branch name.`);
  }
  return ref;
}

async function refuseIfCheckedOut(user: Repo, name: string): Promise<void> {
  const worktrees = await gitText(user, ["worktree", "list", "--porcelain"]);
  if (worktrees.split("\n").includes(`branch refs/heads/${name}`)) {
    throw new ReeveError("conflict", `The branch ${name} is checked out. Switch to another one first.`);
  }
}

/** By the user, if git knows them. With `at`, the same changes always give the same commit. */
export async function commitChanges(
  repo: OwnRepo,
  user: Repo,
  head: string,
  changes: readonly Change[],
  { message, at }: { message: string; at?: number },
): Promise<string> {
  const index = await indexOf(repo, head);
  await setEntries(index, await storeSide(repo, changes, "after"));
  const identity = await configOf(user, "^user\\.(name|email)$");
  const config = [
    `user.name=${identity.get("user.name") || "Reeve"}`,
    `user.email=${identity.get("user.email") || "reeve@localhost"}`,
  ];
  const date = at === undefined ? undefined : `@${Math.floor(at / 1000)} +0000`;
  return gitText(repo, ["commit-tree", "-p", head, await writeTree(index)], {
    input: `${message.trimEnd()}\n`,
    config,
    env: date === undefined ? {} : { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
  });
}

/** The commit is made in `repo`, which reads the user's objects, and only what is new is sent to theirs. */
export async function createBranch(
  repo: OwnRepo,
  user: Repo,
  head: string,
  changes: readonly Change[],
  { name, message }: { name: string; message: string },
): Promise<string> {
  const ref = await refOf(user, name);
  const commit = await commitChanges(repo, user, head, changes, { message });
  const tree = await gitText(repo, ["rev-parse", `${commit}^{tree}`]);

  const existing = await commitAt(user, ref);
  if (existing) {
    if ((await gitText(user, ["rev-parse", `${existing}^{tree}`, `${existing}^@`])) === `${tree}\n${head}`)
      return existing;
    throw new ReeveError("conflict", `The branch ${name} already exists, with other content.`);
  }
  for (const above of parentsOf(name)) {
    if (await commitAt(user, `refs/heads/${above}`))
      throw new ReeveError("conflict", `Git has no room for ${name} beside the branch ${above}. Pass --branch NAME.`);
  }
  await refuseIfCheckedOut(user, name);

  const pack = await runGit(repo, ["pack-objects", "-q", "--stdout", "--window=0"], {
    input: await newObjects(repo, head, commit, tree),
  });
  await runGit(user, ["index-pack", "--stdin"], { input: pack.stdout, config: DURABLE });
  // The empty old value makes this fail if the branch has appeared meanwhile.
  await runGit(user, ["update-ref", "-m", "reeve: apply", ref, commit, ""], { config: DURABLE });
  return commit;
}

/** Found by comparing trees, since walking history fails in a shallow clone. */
async function newObjects(repo: OwnRepo, head: string, commit: string, tree: string): Promise<string> {
  const changed = await gitText(repo, ["diff-tree", "-r", "-t", "--diff-filter=d", `${head}^{tree}`, tree]);
  const oids = changed.split("\n").flatMap((line) => line.split(" ")[3] ?? []);
  return `${[commit, tree, ...oids].join("\n")}\n`;
}

export async function deleteBranch(user: Repo, name: string, commit: string): Promise<void> {
  const ref = await refOf(user, name);
  const existing = await commitAt(user, ref);
  if (existing === null) return;
  if (existing !== commit) throw new ReeveError("conflict", `The branch ${name} has moved on since Reeve made it.`);
  await refuseIfCheckedOut(user, name);
  await runGit(user, ["update-ref", "-d", ref, commit], { config: DURABLE });
}
