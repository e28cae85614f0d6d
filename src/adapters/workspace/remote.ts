import { lookup } from "node:dns/promises";
import { join } from "node:path";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Source } from "../../domain/ports/workspace.ts";
import { createGitDir, type Repo, runGit, VERBATIM } from "./git.ts";
import { buildOnce } from "./run-folder.ts";

const PROTOCOLS = ["https", "http", "ssh", "git", "file"];
const WITH_SCHEME = new RegExp(`^(${PROTOCOLS.join("|")})://(?!-)(?![^/]*@-)[^\\p{Cc}]+$`, "u");
const SCP_LIKE = /^(\w[\w.-]*@\w[\w.-]*|\w[\w-]*(\.[\w-]+)+):(?![-:])[^\p{Cc}]+$/u;
const HISTORY_DEPTH = 50;

export function looksRemote(location: string): boolean {
  return /^(-|[\w+.-]+:(\/\/|:)|[\w.-]+@[^/]+:)/.test(location) || SCP_LIKE.test(location);
}

export function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)[^/\s]*@/g, "$1");
}

/** Git reads some URLs and refs as options, or as programs to run. */
export function checkRemote(url: string, ref: string | undefined): void {
  if (!WITH_SCHEME.test(url) && !SCP_LIKE.test(url)) {
    const forms = `${PROTOCOLS.map((name) => `${name}://`).join(", ")} or user@host:path`;
    throw new ReeveError("invalid", `"${withoutCredentials(url)}" is not a usable git URL. Use ${forms}.`);
  }
  if (ref !== undefined && !/^[^-+\s:~^?*[\\][^\s:~^?*[\\]*$/.test(ref)) {
    throw new ReeveError("invalid", `"${ref}" is not a branch, a tag or a commit.`);
  }
}

/** Whoever owns a name can point it, or a redirect, into this machine's network. So git is held to what was checked. */
async function heldToPublicAddress(url: string): Promise<string[]> {
  if (!/^https:/i.test(url)) return [];
  const { hostname, port } = new URL(url);
  const { addressIsAllowed } = await import("../../domain/addresses.ts");
  const found = await lookup(hostname, { all: true }).catch((error) => {
    throw new ReeveError("invalid", `Cannot find ${hostname}: ${messageOf(error)}`);
  });
  if (!found.every(({ address }) => addressIsAllowed([], address, 0)))
    throw new ReeveError(
      "denied",
      `${hostname} has a private address, which only the server's own org can fetch from.`,
    );
  const addresses = found.map(({ address, family }) => (family === 6 ? `[${address}]` : address));
  return ["http.followRedirects=false", `http.curloptResolve=${hostname}:${port || 443}:${addresses.join()}`];
}

/**
 * Fetches the source once for the run, and returns the clone, which then stands for the user's folder.
 * It records no remote, and its files are the stored bytes, so a patch of them applies to the commit.
 */
export async function cloneOnce(
  run: string,
  { url, ref, anonymous }: Extract<Source, { kind: "remote" }>,
): Promise<string> {
  checkRemote(url, ref);
  const clone = join(run, "clone");
  await buildOnce(clone, async (folder) => {
    const gitDir = join(folder, ".git");
    await createGitDir(gitDir, { attributes: VERBATIM });
    // The user's own configuration applies, for their credential helper and proxy, unless the source is a stranger's.
    const repo: Repo = anonymous ? { kind: "own", gitDir } : { kind: "user", folder };
    const config = anonymous ? await heldToPublicAddress(url) : [];
    const env = { GIT_ALLOW_PROTOCOL: PROTOCOLS.join(":"), ...(anonymous && { GIT_ASKPASS: "" }) };
    const fetch = (...depth: string[]): ReturnType<typeof runGit> =>
      runGit(
        repo,
        ["fetch", "-q", "--no-tags", "--no-recurse-submodules", ...depth, "--", url, `${ref ?? "HEAD"}:refs/source`],
        { config, env, accept: () => true },
      );
    let fetched = await fetch(`--depth=${HISTORY_DEPTH}`);
    if (fetched.code !== 0 && fetched.stderr.includes("does not support shallow")) fetched = await fetch();
    if (fetched.code !== 0) {
      const moved = /error: 30\d/.test(fetched.stderr) ? " Give its present address, ending in .git." : "";
      const message = `Cannot fetch ${ref ?? "the default branch"} from ${url}: ${fetched.stderr}${moved}`;
      throw new ReeveError("invalid", withoutCredentials(message));
    }
    await runGit({ kind: "own", gitDir, workTree: folder }, ["checkout", "-q", "--detach", "refs/source"]);
  });
  return clone;
}
