import { requireHostOrg, requireOnHost } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import { isRepositoryName, repositoryIn } from "../../domain/github.ts";
import type { Source } from "../../domain/ports/workspace.ts";
import type { Context } from "../context.ts";

/** The token is the host's, and no other org has it. */
export function requireGitHubAccess({ principal }: Context): void {
  requireHostOrg(principal, "GitHub's token and the repositories that it reaches");
}

/** The repository that is named, else the source's own. Only the server's owner can turn the token on another. */
export async function repositoryFor(context: Context, source: Source, named: string | undefined): Promise<string> {
  requireGitHubAccess(context);
  const host = context.github.url();
  const { urls } = await context.delivery.upstream(source);
  const own = urls.flatMap((url) => repositoryIn(url, host) ?? []);
  if (named === undefined) {
    if (own[0] !== undefined) return own[0];
    const fix = "Name the repository as OWNER/NAME, or set github.url in config.yaml for GitHub Enterprise.";
    throw new ReeveError("invalid", `The project has no git remote on ${new URL(host).host}. ${fix}`);
  }
  const name = isRepositoryName(named) ? named : repositoryIn(named, host);
  if (name === undefined) throw new ReeveError("invalid", `Give the repository as OWNER/NAME, or a URL on ${host}.`);
  if (!own.some((one) => one.toLowerCase() === name.toLowerCase()))
    requireOnHost(context.principal, "A repository other than the project's");
  return name;
}
