import type { PullRequestPreview } from "../../../domain/github.ts";
import { REPLAYED_NOTE } from "../../../domain/output.ts";
import type { githubActions } from "../../../services/actions/github.ts";
import { renderImport } from "../render/backlog.ts";
import { colour, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

const MORE = "Older issues match too. Raise --limit, or narrow the filters.";

export function renderPreview({ url, isPublic, base, branch, replayed, denied }: PullRequestPreview): string {
  const where = safe(`Pull request from ${branch} into ${base} of ${url} (${isPublic ? "public" : "private"})`);
  return [where, replayed && colour.yellow(REPLAYED_NOTE), denied && colour.red(safe(denied))]
    .filter(Boolean)
    .join("\n");
}

export const githubPresenters: Presenters<typeof githubActions> = {
  import: (session, call, input) =>
    printed<Awaited<ReturnType<typeof call>>>((result) =>
      [renderImport(result, input.dryRun === true), result.more ? colour.yellow(MORE) : []].flat().join("\n"),
    )(session, call, input),
  preview: printed(renderPreview),
};
