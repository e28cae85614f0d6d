import { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { GitHub, Issue } from "../../domain/ports/github.ts";
import type { Installation } from "../../domain/settings.ts";
import {
  commentAnswer,
  comparisonAnswer,
  explain,
  issueAnswer,
  milestoneAnswer,
  pullRequestAnswer,
  referenceAnswer,
  repositoryAnswer,
  statusIn,
} from "./answers.ts";
import type { Host } from "./host.ts";
import { createTransport, RateLimited } from "./transport.ts";

export type Api = Omit<GitHub, "url" | "remote">;

const PAGE_SIZE = 100;
const MAX_PAGES = 2000;

export function createApi(host: Host, env: Installation["env"]): Api {
  const { fetch, close } = createTransport(host, env);
  const octokit = new Octokit({ baseUrl: host.apiUrl, auth: host.token, userAgent: "reeve", request: { fetch } });
  octokit.hook.before("request", ({ headers }) => {
    headers["x-github-api-version"] = "2022-11-28";
  });

  // Paging would take a proxy's page, or an empty answer, for a list.
  octokit.hook.after("request", ({ data }) => void z.union([z.array(z.unknown()), z.object({})]).parse(data));

  async function ask<T>(schema: z.ZodType<T>, route: string, parameters: object = {}): Promise<T> {
    return schema.parse((await octokit.request(route, { ...parameters })).data);
  }

  async function* each<T>(schema: z.ZodType<T>, route: string, parameters: object): AsyncGenerator<T> {
    let pages = 0;
    for await (const { data } of composePaginateRest.iterator(octokit, route, { ...parameters, per_page: PAGE_SIZE })) {
      if (++pages > MAX_PAGES) throw new Error(`it has over ${MAX_PAGES} pages`);
      yield* z.array(schema).parse(data);
    }
  }

  async function all<T>(schema: z.ZodType<T>, route: string, parameters: object): Promise<T[]> {
    const found: T[] = [];
    for await (const one of each(schema, route, parameters)) found.push(one);
    return found;
  }

  // Octokit's errors hold the request, so none is kept as a cause.
  const explained = <T>(doing: string, work: () => Promise<T>): Promise<T> =>
    work().catch((error: unknown) => {
      throw error instanceof ReeveError ? error : explain(error, doing, host);
    });

  function ifAbsent(error: unknown): undefined {
    // 409 is a repository with no commits.
    if (statusIn(error) !== 404 && statusIn(error) !== 409) throw error;
    return undefined;
  }

  /** The API filters by a milestone's number, and people know its title. */
  async function milestoneNumber(repository: string, named: string): Promise<string> {
    if (named === "*" || named === "none") return named;
    const milestones = await all(milestoneAnswer, `GET /repos/${repository}/milestones`, { state: "all" });
    const found = milestones.find(({ title }) => title.toLowerCase() === named.toLowerCase());
    if (found) return String(found.number);
    throw new ReeveError("not_found", `${repository} has no milestone "${named}".`);
  }

  return {
    repository: (name) => explained(`find ${name}`, () => ask(repositoryAnswer, `GET /repos/${name}`)),

    issues: (repository, { limit, labels, milestone, since, comments, ...filter }) =>
      explained(`list the issues of ${repository}`, async () => {
        const query = {
          ...filter,
          labels: labels?.join(","),
          milestone: milestone && (await milestoneNumber(repository, milestone)),
          since: since && new Date(since).toISOString().replace(/\.\d+/, ""),
          sort: "created",
          direction: "desc",
        };
        // One that is filed meanwhile pushes another onto the next page too.
        const found = new Map<number, Issue>();
        for await (const issue of each(issueAnswer, `GET /repos/${repository}/issues`, query)) {
          if (!issue || found.has(issue.id)) continue;
          if (found.size === limit) return { issues: [...found.values()], more: true };
          found.set(issue.id, issue);
          if (comments && issue.hasComments)
            issue.comments = await all(commentAnswer, `GET /repos/${repository}/issues/${issue.number}/comments`, {});
        }
        return { issues: [...found.values()], more: false };
      }),

    branchTip: (repository, branch) =>
      explained(`read the branch ${branch} of ${repository}`, async () => {
        const route = `GET /repos/${repository}/git/ref/{ref}`;
        return (await ask(referenceAnswer, route, { ref: `heads/${branch}` }).catch(ifAbsent))?.object.sha;
      }),

    contains: (repository, tip, commit) =>
      explained(`compare commits of ${repository}`, async () => {
        const route = `GET /repos/${repository}/compare/${tip}...${commit}`;
        const found = await ask(comparisonAnswer, route, { per_page: 1 }).catch(ifAbsent);
        return found?.status === "behind" || found?.status === "identical";
      }),

    pullRequestsFrom: (repository, branch) =>
      explained(`list the pull requests of ${repository}`, async () => {
        const query = { head: `${repository.split("/")[0]}:${branch}`, state: "all" };
        const found = await all(pullRequestAnswer, `GET /repos/${repository}/pulls`, query);
        return found.filter((one) => one.branch === branch);
      }),

    pullRequest: (repository, number) =>
      explained(`read ${repository}#${number}`, () =>
        ask(pullRequestAnswer, `GET /repos/${repository}/pulls/${number}`),
      ),

    async open({ repository, base, branch: head }, text, draft) {
      try {
        const route = `POST /repos/${repository}/pulls`;
        return { outcome: "opened", pullRequest: await ask(pullRequestAnswer, route, { ...text, base, head, draft }) };
      } catch (error) {
        const { message } = explain(error, `open a pull request in ${repository}`, host);
        if (error instanceof Error && error.cause instanceof RateLimited) return { outcome: "limited", message };
        const status = statusIn(error);
        return { outcome: status !== undefined && status < 500 && status !== 408 ? "refused" : "unknown", message };
      }
    },

    update: (repository, number, change) =>
      explained(`change ${repository}#${number}`, () =>
        ask(pullRequestAnswer, `PATCH /repos/${repository}/pulls/${number}`, change),
      ),

    close,
  };
}
