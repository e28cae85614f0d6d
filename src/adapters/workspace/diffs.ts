import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { present } from "../../domain/errors.ts";
import { gitList, type OwnRepo, runGit } from "./git.ts";
import type { Change } from "./merge.ts";
import { type Entry, MODES, setEntries, writeObjects, writeTree } from "./objects.ts";

export function withNewIndex(repo: OwnRepo): OwnRepo {
  return { ...repo, index: join(repo.gitDir, `index-${randomUUID()}`) };
}

/** Stores one side of the changes, as entries for an index. */
export async function storeSide(
  repo: OwnRepo,
  changes: readonly Change[],
  side: "before" | "after",
): Promise<[string, Entry | null][]> {
  const oids = await writeObjects(
    repo,
    changes.flatMap((change) => change[side]?.bytes ?? []),
  );
  let next = 0;
  return changes.map(({ path, [side]: content }) => [
    path,
    content && { mode: MODES[content.kind], oid: present(oids[next++], "a stored file") },
  ]);
}

async function treeOfSide(repo: OwnRepo, changes: readonly Change[], side: "before" | "after"): Promise<string> {
  const own = withNewIndex(repo);
  await setEntries(own, await storeSide(repo, changes, side));
  return writeTree(own);
}

async function compare(repo: OwnRepo, changes: readonly Change[]): Promise<string[]> {
  return ["diff-tree", "-r", await treeOfSide(repo, changes, "before"), await treeOfSide(repo, changes, "after")];
}

const PLAIN_NAMES = { config: ["core.quotePath=false"] };

export async function patchOf(repo: OwnRepo, changes: readonly Change[]): Promise<Uint8Array> {
  return (await runGit(repo, [...(await compare(repo, changes)), "-p", "--binary", "--full-index"])).stdout;
}

export async function diffOf(repo: OwnRepo, changes: readonly Change[]): Promise<string> {
  // A tree cannot hold `..`, so a name that occurs nowhere else stands in for it.
  const up = `~${randomUUID()}/`;
  const renamed = changes.map((change) => ({ ...change, path: change.path.replace(/(?<=^|\/)\.\.\//g, up) }));
  const { stdout } = await runGit(repo, [...(await compare(repo, renamed)), "-p"], PLAIN_NAMES);
  return stdout.toString().replaceAll(up, "../");
}

export async function lineCounts(
  repo: OwnRepo,
  changes: readonly Change[],
): Promise<Map<string, { added: number; removed: number }>> {
  if (changes.length === 0) return new Map();
  const records = await gitList(repo, [...(await compare(repo, changes)), "--numstat", "-z"]);
  return new Map(
    records.map((record) => {
      const [added, removed, ...path] = record.split("\t");
      return [path.join("\t"), { added: Number(added) || 0, removed: Number(removed) || 0 }];
    }),
  );
}
