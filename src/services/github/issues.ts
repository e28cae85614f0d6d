import type { Issue, IssueFilter } from "../../domain/ports/github.ts";
import type { RunState } from "../../domain/run-state.ts";
import type { Context } from "../context.ts";
import { type ImportResult, type ImportRow, importItems } from "../items/import.ts";
import { projectFor } from "../project.ts";
import { repositoryFor } from "./access.ts";

export interface IssueImport extends IssueFilter {
  project?: string;
  repository?: string;
  overwrite?: boolean;
  dryRun?: boolean;
}

export interface IssueImportResult extends ImportResult {
  repository: string;
  /** Whether older issues match too, beyond the limit. */
  more: boolean;
}

const STATUSES = { open: "backlog", completed: "done", not_planned: "cancelled" } as const;
const ID_PREFIX = "github:";

function rowOf({ id, number, url, title, body, labels, state, comments }: Issue, repository: string): ImportRow {
  const source = `${repository}#${number}`;
  return {
    externalId: `${ID_PREFIX}${new URL(url).hostname}/${id}`,
    place: source,
    // Whoever can file an issue wrote this.
    label: { trust: "untrusted", sources: [`${ID_PREFIX}${source}`] },
    url,
    title,
    description: body,
    labels,
    status: STATUSES[state],
    comments,
  };
}

/** Every page is read before anything is written, so a GitHub that fails leaves no half import. */
export async function importIssues(
  context: Context,
  { project, repository: named, overwrite, dryRun, ...filter }: IssueImport,
): Promise<IssueImportResult> {
  const { github } = context;
  const { source } = await projectFor(context, project);
  const { name: repository } = await github.repository(await repositoryFor(context, source, named));
  const { issues, more } = await github.issues(repository, filter);
  const rows = issues.map((issue) => rowOf(issue, repository)).reverse();
  // Nobody here can mend a stranger's issue, so one that is unusable must not keep out the rest.
  return { ...(await importItems(context, { project, rows, overwrite, dryRun, skipInvalid: true })), repository, more };
}

/** The number of the issue in this repository that the run's item was imported from. */
export async function issueOf(
  { store, github }: Context,
  { request: { orgId, workItemId } }: RunState,
  repository: string,
): Promise<number | undefined> {
  const item = workItemId === undefined ? undefined : await store.read.items.get(orgId, workItemId);
  const [, place, number] = /^(.*)\/issues\/(\d+)$/.exec(item?.external?.url ?? "") ?? [];
  const isHere = item?.external?.id.startsWith(ID_PREFIX) && place === `${github.url()}/${repository}`;
  return isHere ? Number(number) : undefined;
}
