import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { GitRemote, Proposal, Source, Upstream } from "../../domain/ports/workspace.ts";
import { commitChanges, refOf } from "./branches.ts";
import { statOf } from "./files.ts";
import { type GitResult, gitText, MAY_BE_ABSENT, type OwnRepo, runGit } from "./git.ts";
import type { Change } from "./merge.ts";
import { rebase } from "./rebase.ts";
import { commitAt, configOf, type Repository, repositoryAt } from "./source.ts";

const STALL_SECONDS = 60;

/** Runs in a git directory of Reeve's own, so no hook, helper or URL rewrite of the user's comes near the token. */
function talkTo(repo: OwnRepo, { url, authorization }: GitRemote, args: readonly string[]): Promise<GitResult> {
  const { GIT_SSL_CAINFO, GIT_SSL_CAPATH } = process.env;
  return runGit(repo, [`--config-env=http.${url}.extraHeader=REEVE_GIT_HEADER`, ...args], {
    config: [
      "http.followRedirects=false",
      "http.lowSpeedLimit=1",
      `http.lowSpeedTime=${STALL_SECONDS}`,
      // Without it, git sends the whole of a parent that is no branch's tip.
      "push.negotiate=true",
    ],
    env: {
      REEVE_GIT_HEADER: `Authorization: ${authorization}`,
      GIT_ALLOW_PROTOCOL: "https:http",
      GIT_ASKPASS: "",
      ...(GIT_SSL_CAINFO && { GIT_SSL_CAINFO }),
      ...(GIT_SSL_CAPATH && { GIT_SSL_CAPATH }),
    },
    accept: () => true,
  });
}

function requireDone({ code, stdout, stderr }: GitResult, doing: string): string {
  if (code === 0) return stdout.toString();
  const said = /could not read Username/.test(stderr) ? "the token was not accepted." : stderr;
  throw new ReeveError("failed", `Could not ${doing}: ${said}`);
}

async function tipOf(repo: OwnRepo, remote: GitRemote, ref: string): Promise<string | undefined> {
  const listed = requireDone(await talkTo(repo, remote, ["ls-remote", remote.url, ref]), `read ${remote.url}`);
  const line = listed.split("\n").find((one) => one.endsWith(`\t${ref}`));
  return line?.split("\t")[0];
}

/** Only if the branch is still at `from`, or with none, still absent. An empty `to` deletes it. */
async function move(repo: OwnRepo, remote: GitRemote, ref: string, from: string, to: string): Promise<void> {
  const args = ["push", "-q", `--force-with-lease=${ref}:${from}`, remote.url, `${to}:${ref}`];
  requireDone(await talkTo(repo, remote, args), `push to ${remote.url}`);
}

/** `user` is the repository whose objects `repo` reads, if it reads any. A parent that it lacks is fetched. */
export async function pushChanges(
  repo: OwnRepo,
  user: Repository | undefined,
  changes: readonly Change[],
  { remote, parent, branch, replaces, message, at, beforePush }: Proposal,
): Promise<string> {
  const { gitDir } = repo;
  const settings = user ?? (await repositoryAt(gitDir));
  const ref = await refOf(settings.repo, branch);
  // History ends at the parent, so nothing older can be sent.
  if (user && (await commitAt(user.repo, parent))) await writeFile(join(gitDir, "shallow"), `${parent}\n`);
  else {
    // A shallow or partial clone lacks objects that its commits would claim, so the fetch stands alone.
    await writeFile(join(gitDir, "objects/info/alternates"), "");
    const args = ["fetch", "-q", "--no-tags", "--depth=1", remote.url, parent];
    requireDone(await talkTo(repo, remote, args), `fetch from ${remote.url}`);
  }
  const rebased = await rebase(repo, settings, parent, changes);
  if (rebased.length === 0) throw new ReeveError("conflict", "The base already has these changes.");
  const commit = await commitChanges(repo, settings.repo, parent, rebased, { message, at });

  const tip = await tipOf(repo, remote, ref);
  if (tip !== undefined && tip !== commit && !replaces.includes(tip))
    throw new ReeveError("conflict", `The branch ${branch} already exists there, with other content. Name another.`);
  await beforePush(commit);
  if (tip !== commit) await move(repo, remote, ref, tip ?? "", commit);
  return commit;
}

export async function deletePushed(repo: OwnRepo, remote: GitRemote, branch: string, commit: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if ((await tipOf(repo, remote, ref)) === commit) await move(repo, remote, ref, commit, "");
}

export async function upstreamOf(source: Source): Promise<Upstream> {
  if (source.kind === "remote")
    return { urls: [source.url], branches: source.ref ? [source.ref.replace(/^refs\/heads\//, "")] : [] };
  if (source.kind === "folder" || !statOf(source.top)) return { urls: [], branches: [] };
  const repo = { kind: "user", folder: source.top } as const;
  const branch = await gitText(repo, ["branch", "--show-current"]);
  const tracking = await configOf(repo, "^branch\\..*\\.(remote|merge)$");
  const listed = await gitText(repo, ["remote", "-v"], MAY_BE_ABSENT);
  const urls = new Map([...listed.matchAll(/^(\S+)\t(\S+) \(fetch\)/gm)].map(([, name, url]) => [name, url]));
  const names = new Set([tracking.get(`branch.${branch}.remote`), "origin", ...urls.keys()]);
  const tracked = tracking.get(`branch.${branch}.merge`)?.replace(/^refs\/heads\//, "");
  return {
    urls: [...names].flatMap((name) => urls.get(name) ?? []),
    branches: [...new Set([tracked, branch])].flatMap((name) => name || []),
  };
}
