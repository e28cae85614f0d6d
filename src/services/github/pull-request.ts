import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Recorded } from "../../domain/events.ts";
import { type PullRequestStep, type PullRequestTarget, repositoryIn } from "../../domain/github.ts";
import { fingerprint } from "../../domain/json.ts";
import type { DeliveredPullRequest } from "../../domain/output.ts";
import type { PullRequest, PullRequestText } from "../../domain/ports/github.ts";
import type { ChangeSet } from "../../domain/ports/workspace.ts";
import type { RunState } from "../../domain/run-state.ts";
import type { Recorder } from "../../engine/engine.ts";
import type { Context } from "../context.ts";
import { readReceipt } from "../receipts.ts";
import { requireGitHubAccess } from "./access.ts";
import { markerOf, pullRequestText, titleOf } from "./body.ts";
import { issueOf } from "./issues.ts";
import { requireNoSecrets } from "./leaks.ts";
import { sharedReceipt } from "./shared-receipt.ts";
import { placementOf, requirePolicy } from "./target.ts";

// Each outward step is journalled before it is taken. Once GitHub may have been asked to open a pull request, the run
// is held to that branch and base until GitHub answers, and every try looks for the pull request first. GitHub itself
// refuses a second one for the same branch and base, which covers a request that is still on its way.

export interface PullRequestOptions extends Partial<PullRequestTarget> {
  draft?: boolean;
}

interface Work {
  context: Context;
  run: RunState;
  record: Recorder;
}

interface History {
  /** The latest step since the last pull request that was delivered, if GitHub may have been asked to open one. */
  pending?: PullRequestStep;
  /** Every commit that may have been pushed. */
  commits: string[];
  /** The URLs of pull requests that were delivered, and then undone. */
  undone: string[];
}

const MAX_OPENINGS = 2;

function historyOf(events: readonly Recorded[]): History {
  const history: History = { commits: [], undone: [] };
  for (const { event } of events) {
    if (event.type === "output:apply" && event.content.output === "pull_request") {
      history.undone.push(event.content.url);
      history.pending = undefined;
    }
    const step = event.type === "output:begin" ? event.pullRequest : undefined;
    if (step?.step === "push") history.commits.push(step.commit);
    if (step?.step === "refused") history.pending = undefined;
    else if (step && (step.step === "open" || history.pending)) history.pending = step;
  }
  return history;
}

function noteStep({ context, run, record }: Work, pullRequest: PullRequestStep): Promise<void> {
  const action = pullRequest.step === "close" ? "undo" : "apply";
  // Edits to the user's files that a crash cut off must stay on the record.
  const content = run.delivering?.action === action ? run.delivering.content : [];
  return record({ type: "output:begin", action, by: context.principal.id, content, pullRequest });
}

function requireSameTarget({ github }: Context, pending: PullRequestTarget, asked: Partial<PullRequestTarget>): void {
  const { repository, base, branch } = pending;
  const named = asked.repository ?? repository;
  const sameRepository = (repositoryIn(named, github.url()) ?? named).toLowerCase() === repository.toLowerCase();
  if (sameRepository && (asked.base ?? base) === base && (asked.branch ?? branch) === branch) return;
  throw new ReeveError(
    "conflict",
    `An earlier try may have opened a pull request from ${branch} into ${base} of ${repository}. Apply again without naming another, to finish that one.`,
  );
}

async function findOwn(
  { context, run }: Work,
  target: PullRequestTarget,
  history: History,
): Promise<PullRequest | undefined> {
  const found = await context.github.pullRequestsFrom(target.repository, target.branch);
  return found.find(
    ({ url, body, commit }) =>
      !history.undone.includes(url) && (body.includes(markerOf(run.id)) || history.commits.includes(commit)),
  );
}

async function push(
  work: Work,
  { head, files }: ChangeSet,
  asked: PullRequestOptions,
  history: History,
): Promise<PullRequestStep> {
  const { context, run } = work;
  await requireNoSecrets(context, run, files);
  const { repository, base, branch, parent, replayed } = await placementOf(context, run, head, asked);
  const policy = await requirePolicy(context, run, "github.push", { repository, base, branch });
  const step = { step: "push", repository, base, branch, changes: fingerprint(files), replayed, policy } as const;
  const pushed = context.delivery.push(run.request.source, files, {
    remote: context.github.remote(repository),
    parent,
    branch,
    replaces: history.commits,
    message: `${titleOf(run, context.redactor)}\n\nReeve-Run: ${run.id}\n`,
    at: run.createdAt,
    beforePush(commit) {
      history.commits.push(commit);
      return noteStep(work, { ...step, commit });
    },
  });
  const commit = await pushed.catch((error: unknown) => {
    if (!replayed || !(error instanceof ReeveError) || error.code !== "conflict") throw error;
    const why = `The run began at a commit that ${base} on GitHub does not have. If its changes need that one, push it first, or name its branch as the base.`;
    throw new ReeveError("conflict", `${error.message}\n${why}`);
  });
  return { ...step, commit };
}

async function open(
  work: Work,
  step: PullRequestStep,
  text: PullRequestText,
  draft: boolean,
  history: History,
): Promise<PullRequest> {
  const { github, delivery } = work.context;
  await noteStep(work, { ...step, step: "open" });
  for (let tries = 1; ; tries++) {
    const opening = await github.open(step, text, draft);
    if (opening.outcome === "opened") return opening.pullRequest;
    const unfinished = `The branch ${step.branch} is pushed. Applying again finds or opens its pull request, and never makes a second.`;
    // This waits out a rate limit, too.
    const found = await findOwn(work, step, history).catch(() => {
      throw new ReeveError("failed", `${opening.message} ${unfinished}`);
    });
    if (found) return found;
    if (opening.outcome === "limited" && tries < MAX_OPENINGS) continue;
    if (opening.outcome !== "refused" || /already exists/.test(opening.message))
      throw new ReeveError("failed", `${opening.message} ${unfinished}`);
    await noteStep(work, { ...step, step: "refused" });
    const left = await delivery.deletePushed(github.remote(step.repository), step.branch, step.commit).then(
      () => "",
      (error: unknown) => ` The branch ${step.branch} is left there. ${messageOf(error)}`,
    );
    throw new ReeveError("failed", `${opening.message}${left}`);
  }
}

async function deliver(work: Work, changes: ChangeSet, options: PullRequestOptions): Promise<DeliveredPullRequest> {
  const { context, run } = work;
  const { body: receipt, events, sign } = await readReceipt(context, run.id, true);
  const history = historyOf(events);
  const { pending } = history;
  if (pending) requireSameTarget(context, pending, options);
  const earlier = pending && (await findOwn(work, pending, history));
  // Another pass may have changed the result since.
  const isCurrent = pending?.step === "open" && pending.changes === fingerprint(changes.files);
  if (earlier && !isCurrent && earlier.state !== "open") history.undone.push(earlier.url);
  if (isCurrent && earlier) return deliveredAs(pending, earlier);

  if (isCurrent) await requirePolicy(context, run, "github.push", pending);
  const step = isCurrent ? pending : await push(work, changes, pending ?? options, history);
  const shared = sign(sharedReceipt(receipt, step, changes.files, context.github.remote(step.repository).url));
  const issue = await issueOf(context, run, step.repository);
  const text = pullRequestText({ run, step, receipt: shared, issue }, context.redactor);
  if (earlier?.state === "open")
    return deliveredAs(step, await context.github.update(step.repository, earlier.number, text));
  return deliveredAs(step, await open(work, step, text, options.draft ?? false, history));
}

function deliveredAs(
  { repository, base, branch, commit, replayed }: PullRequestStep,
  { number, url }: PullRequest,
): DeliveredPullRequest {
  return { output: "pull_request", repository, base, branch, commit, replayed, number, url };
}

export async function openPullRequest(
  work: Work,
  changes: ChangeSet,
  options: PullRequestOptions,
): Promise<DeliveredPullRequest> {
  requireGitHubAccess(work.context);
  try {
    return await deliver(work, changes, options);
  } catch (error) {
    if (!(error instanceof ReeveError)) throw error;
    const { id, request } = work.run;
    const instead = `reeve runs apply ${id} --output ${request.source.kind === "git" ? "local_sync" : "patch"}`;
    const message = `${error.message}\nThe run's changes are kept: \`${instead}\` takes them without GitHub.`;
    throw new ReeveError(error.code, work.context.redactor.text(message));
  }
}

/** Closes it, and deletes its branch unless someone has added to that. Safe to call again. */
export async function closePullRequest(work: Work, delivered: DeliveredPullRequest): Promise<void> {
  const { context, run } = work;
  const { github, delivery } = context;
  const { repository, base, branch, commit, replayed, number, url } = delivered;
  requireGitHubAccess(context);
  const remote = github.remote(repository);
  const policy = await requirePolicy(context, run, "github.close", delivered);
  const { state, url: found } = await github.pullRequest(repository, number);
  if (new URL(found).host !== new URL(url).host)
    throw new ReeveError("conflict", `${url} is not on ${github.url()}, which is the GitHub that Reeve is set to now.`);
  if (state === "merged") throw new ReeveError("conflict", `${url} has been merged. Revert it on GitHub.`);
  await noteStep(work, { step: "close", repository, base, branch, commit, replayed, policy });
  if (state === "open") await github.update(repository, number, { state: "closed" });
  await delivery.deletePushed(remote, branch, commit);
}
