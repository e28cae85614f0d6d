import { ReeveError } from "../../domain/errors.ts";
import type { PullRequestPreview, PullRequestStep, PullRequestTarget } from "../../domain/github.ts";
import type { RunState } from "../../domain/run-state.ts";
import { loadRun } from "../../engine/journal.ts";
import { changeIsGranted } from "../../policy/changes.ts";
import type { Context } from "../context.ts";
import { changesOf } from "../copies.ts";
import { evaluatePolicy } from "../policy.ts";
import { requireRun } from "../run-view.ts";
import { repositoryFor } from "./access.ts";
import { requireNoSecrets } from "./leaks.ts";

interface Placement extends PullRequestPreview {
  /** The commit that the run's own goes on. The base has it already. */
  parent: string;
}

/** Works out where a pull request would go. It only reads. */
export async function placementOf(
  context: Context,
  { id, request: { source } }: RunState,
  head: string | null,
  asked: Partial<PullRequestTarget>,
): Promise<Placement> {
  const { github, delivery } = context;
  const named = await repositoryFor(context, source, asked.repository);
  // Without a token there is no point in asking.
  github.remote(named);
  const { name: repository, url, isPublic, defaultBranch } = await github.repository(named);
  const branch = asked.branch ?? `reeve/${id}`;
  const bases = asked.base ? [asked.base] : [...(await delivery.upstream(source)).branches, defaultBranch];
  for (const base of new Set(bases)) {
    const tip = await github.branchTip(repository, base);
    if (tip === undefined) continue;
    if (branch === base || branch === defaultBranch)
      throw new ReeveError("invalid", `A pull request needs a branch of its own, not ${branch}.`);
    const isPushed = head !== null && (head === tip || (await github.contains(repository, tip, head)));
    return { repository, url, isPublic, base, branch, parent: isPushed ? head : tip, replayed: !isPushed };
  }
  throw new ReeveError("invalid", `${repository} has no branch ${bases.at(-1)} to open a pull request against.`);
}

/** Gives the rules that matched. One that asks is met: only a person with the right to decide gets this far. */
export async function requirePolicy(
  context: Context,
  { request: { orgId, projectId, source, chat, agent } }: RunState,
  tool: "github.push" | "github.close",
  { repository, base, branch }: PullRequestTarget,
): Promise<PullRequestStep["policy"]> {
  const { decision, rules } = await evaluatePolicy(context, {
    principalId: context.principal.id,
    orgId,
    projectId,
    folder: source.kind === "remote" ? undefined : source.path,
    conversationId: chat?.conversationId,
    agent,
    action: "call",
    tool,
    args: { repository, base, branch },
    access: { kind: "external" },
    effect: "write",
    risk: "high",
    trust: context.principal.trust,
    authority: { repository: [repository], base: [base], branch: [branch] },
  });
  if (decision === "deny") throw new ReeveError("denied", `Policy denies ${tool}: ${rules.join("; ")}.`);
  return rules;
}

export async function previewPullRequest(
  context: Context,
  id: string,
  asked: Partial<PullRequestTarget>,
): Promise<PullRequestPreview> {
  await requireRun(context, id);
  const run = await loadRun(context.store.read, id);
  const { head, files } = await changesOf(context, run);
  const unfinished = run.delivering?.pullRequest;
  const target = unfinished?.step === "open" ? { ...unfinished, ...asked } : asked;
  const { parent: _, ...preview } = await placementOf(context, run, head, target);
  const granted = files.filter((file) => changeIsGranted(run, file));
  try {
    await requirePolicy(context, run, "github.push", preview);
    await requireNoSecrets(context, run, granted);
    return preview;
  } catch (error) {
    if (error instanceof ReeveError && error.code === "denied") return { ...preview, denied: error.message };
    throw error;
  }
}
