import { z } from "zod";
import { type ErrorCode, messageOf, ReeveError } from "../../domain/errors.ts";
import { isRepositoryName } from "../../domain/github.ts";
import type { GitHubRepository, Issue, PullRequest } from "../../domain/ports/github.ts";
import { oneLine } from "../../domain/text.ts";
import type { Host } from "./host.ts";

// What GitHub answers, in Reeve's terms.

const link = z.url({ protocol: /^https?$/ });
const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

export const repositoryAnswer = z
  .object({
    full_name: z.string().refine(isRepositoryName),
    html_url: link,
    default_branch: z.string(),
    private: z.boolean(),
  })
  .transform(
    (found): GitHubRepository => ({
      name: found.full_name,
      url: found.html_url,
      defaultBranch: found.default_branch,
      isPublic: !found.private,
    }),
  );

/** GitHub lists pull requests among issues. Each of those is undefined here. */
export const issueAnswer = z
  .object({
    id: z.number(),
    number: z.int(),
    html_url: link,
    title: z.string(),
    body: z.string().nullish(),
    state: z.string(),
    state_reason: z.string().nullish(),
    labels: z.array(z.union([z.string(), z.object({ name: z.string().optional() })])),
    comments: z.int().default(0),
    pull_request: z.unknown().optional(),
  })
  .transform(({ id, number, html_url: url, title, ...found }): (Issue & { hasComments: boolean }) | undefined => {
    if (found.pull_request) return undefined;
    const dropped = found.state_reason === "not_planned" || found.state_reason === "duplicate";
    const state = found.state === "open" ? "open" : dropped ? "not_planned" : "completed";
    const labels = found.labels.flatMap((label) => (typeof label === "string" ? label : (label.name ?? [])));
    return { id, number, url, title, body: found.body ?? "", labels, state, hasComments: found.comments > 0 };
  });

export const commentAnswer = z
  .object({ body: z.string().nullish(), user: z.object({ login: z.string() }).nullish(), created_at: z.string() })
  .transform(({ body, user, created_at }) => ({ text: body ?? "", author: user?.login, at: Date.parse(created_at) }));

export const milestoneAnswer = z.object({ number: z.int(), title: z.string() });

export const pullRequestAnswer = z
  .object({
    number: z.int(),
    html_url: link,
    state: z.enum(["open", "closed"]),
    merged_at: z.string().nullish(),
    body: z.string().nullish(),
    head: z.object({ ref: z.string(), sha: commit }),
  })
  .transform(({ number, html_url: url, state, merged_at, body, head }): PullRequest & { branch: string } => ({
    number,
    url,
    state: merged_at ? "merged" : state,
    body: body ?? "",
    commit: head.sha,
    branch: head.ref,
  }));

export const referenceAnswer = z.object({ object: z.object({ sha: commit }) });
export const comparisonAnswer = z.object({ status: z.enum(["ahead", "behind", "identical", "diverged"]) });

const refusal = z.object({
  response: z.object({
    status: z.number(),
    data: z
      .object({
        message: z.string(),
        errors: z.array(z.union([z.string(), z.record(z.string(), z.unknown())])).optional(),
      })
      .optional()
      .catch(undefined),
  }),
});

/** Undefined if GitHub gave no answer. */
export function statusIn(error: unknown): number | undefined {
  return refusal.safeParse(error).data?.response.status;
}

function adviceFor(status: number, { token, tokenVariable }: Host): [ErrorCode, string] {
  const ask = `Set ${tokenVariable} to a token that can see it.`;
  if (status === 401) return ["failed", token ? `The token in ${tokenVariable} is wrong or has expired.` : ask];
  if (status === 403) return ["denied", token ? `Check what the token in ${tokenVariable} may do.` : ask];
  if (status === 404)
    return ["not_found", `It does not exist, or is private. ${token ? `Can ${tokenVariable} see it?` : ask}`];
  return status < 500 ? ["invalid", ""] : ["failed", "Try again later."];
}

export function explain(error: unknown, doing: string, host: Host): ReeveError {
  const start = `Could not ${doing} on ${new URL(host.url).host}`;
  if (error instanceof z.ZodError)
    return new ReeveError("failed", `${start}: the answer from ${host.apiUrl} is not one of GitHub's API.`);
  const { status, data } = refusal.safeParse(error).data?.response ?? {};
  if (status === undefined) return new ReeveError("failed", `${start}: ${oneLine(messageOf(error), 300)}.`);
  const details = (data?.errors ?? []).map((one) =>
    typeof one === "string" ? one : String(one.message ?? `${one.field} is ${one.code}`),
  );
  const said = oneLine([`HTTP ${status}`, data?.message ?? [], details].flat().join(", "), 500).replace(/\.$/, "");
  const [code, advice] = adviceFor(status, host);
  return new ReeveError(code, `${start}: ${said}. ${advice}`.trim());
}
