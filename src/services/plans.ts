import { canSee } from "../domain/access.ts";
import { present, ReeveError } from "../domain/errors.ts";
import { isActive, RUN_STATUSES } from "../domain/execution-control.ts";
import type { Json } from "../domain/json.ts";
import { parseInput } from "../domain/parse.ts";
import { type Plan, type PlanArtifact, planSchema } from "../domain/plan.ts";
import type { Transaction } from "../domain/ports/store.ts";
import type { ExecutionRequest } from "../domain/request.ts";
import type { PlanView, RunView } from "../domain/views.ts";
import { requireConsent, runsCommands, whatIsUnprotected } from "../policy/start.ts";
import type { Context } from "./context.ts";
import { approversNeeded } from "./identity/approvers.ts";
import { compileFor } from "./plan-drafts.ts";
import {
  addVersion,
  findPlan,
  latestVersion,
  loadPlan,
  recordPlanEvents,
  requireOpen,
  summarizePlan,
} from "./plan-store.ts";
import { ensureProject } from "./project.ts";
import { waitForRun } from "./run-control.ts";
import { subjectOf } from "./subject.ts";

export async function planView({ sandbox, store }: Context, artifact: PlanArtifact): Promise<PlanView> {
  const { task, source, workItemId, agent, messageId, approval, runId, status } = artifact;
  const { plan, hash } = latestVersion(artifact);
  const undecided = (status === "draft" || status === "approved") && runsCommands(plan);
  return {
    ...summarizePlan(artifact),
    hash,
    task,
    ...plan,
    source,
    workItemId,
    agent,
    messageId,
    versions: artifact.versions.map(({ plan: _, ...version }) => version),
    approval,
    approvals: artifact.approvals.map(({ by, at }) => ({ by, at })),
    approvalsNeeded: await approversNeeded(store.read, artifact),
    runId,
    unprotected: undecided ? whatIsUnprotected(plan, await sandbox.status()) : undefined,
  };
}

const MAX_RUNS_SEARCHED = 1000;

/** A planning run gives out its plan's id before there is a plan. */
export async function requireDrafted({ store: { read }, principal }: Context, id: string): Promise<PlanArtifact> {
  const { orgId, projectIds } = principal;
  const found = await findPlan(read, orgId, id);
  if (found && canSee(principal, found)) return found;
  for (const status of RUN_STATUSES.filter(isActive)) {
    const runs = await read.runs({ orgId, projectIds, status, limit: MAX_RUNS_SEARCHED });
    const runId = runs.find(({ planId }) => planId === id)?.id;
    if (runId)
      throw new ReeveError("conflict", `The Planner is still at work on ${id}, in ${runId}. Wait for its draft.`, {
        runId,
      });
  }
  return loadPlan(read, principal, id);
}

export async function showPlan(context: Context, id: string, version?: number): Promise<PlanView> {
  const artifact = await loadPlan(context.store.read, context.principal, id);
  if (version === undefined || version === artifact.versions.length) return planView(context, artifact);
  if (version > artifact.versions.length) throw new ReeveError("not_found", `Plan ${id} has no version ${version}.`);
  const earlier = await planView(context, {
    ...artifact,
    approval: undefined,
    approvals: [],
    versions: artifact.versions.slice(0, version),
  });
  return { ...earlier, supersededBy: artifact.versions.length };
}

export interface WrittenPlan extends Pick<ExecutionRequest, "source" | "projectId" | "workItemId" | "agent"> {
  /** The plan to add a version to. */
  id?: string;
  plan?: unknown;
  file?: string;
}

/** Keeps a plan that a person wrote, as a new plan or a new version. No model is involved. */
export async function savePlan(context: Context, written: WrittenPlan): Promise<PlanView> {
  const { store, committer, clock, principal, redactor } = context;
  const existing = written.id === undefined ? undefined : await loadPlan(store.read, principal, written.id);
  const { project } = await subjectOf(context, { ...written, principal, orgId: principal.orgId }, existing);
  const agent = existing?.agent ?? written.agent;
  const compile = (value: unknown): Promise<Plan> => {
    const draft = parseInput(planSchema, value, "The plan");
    const text = JSON.stringify(draft);
    // Hiding it would change what the plan does, and keeping it would store it.
    const [marker] =
      redactor.text(text) === text ? [] : (/\[redacted \w+\]/.exec(JSON.stringify(redactor.json(draft as Json))) ?? []);
    if (marker)
      throw new ReeveError("invalid", `The plan holds the value of a secret, ${marker.slice(10, -1)}. Take it out.`);
    return compileFor(context, draft, project, { principal, agent });
  };
  const plan = await (written.file === undefined
    ? compile(written.plan)
    : context.files.readDocument(written.file, compile));

  const origin = {
    orgId: principal.orgId,
    projectId: project.id,
    task: plan.summary,
    source: project.source,
    workItemId: written.workItemId,
    agent,
  };
  const added = { plan, createdBy: principal.id, label: { trust: principal.trust, sources: [`user:${principal.id}`] } };
  const id = existing?.id ?? context.newId("plan");
  const save = async (tx: Transaction): Promise<PlanArtifact> => {
    await ensureProject(tx, principal.orgId, project, clock.now());
    return addVersion(tx, id, origin, added, clock.now());
  };
  return planView(context, await committer.commit(save, { flush: true }));
}

/** The plan that a planning run drafts, once it has. */
export async function draftedBy(context: Context, runId: string): Promise<PlanView> {
  const run: RunView = await waitForRun(context, runId);
  if (run.status === "completed") return showPlan(context, present(run.planId, "the run's plan"));
  if (run.status === "failed" || run.status === "cancelled") {
    throw new ReeveError(
      run.failure?.kind === "denied" ? "denied" : "failed",
      `Planning stopped. ${run.failure?.message}`,
      { runId },
    );
  }
  const reason = run.waitingFor[0]?.reason ?? run.label;
  throw new ReeveError("waiting", `Planning (${runId}) waits for a person: ${reason}`, { runId });
}

export interface Approval {
  id: string;
  version?: number;
  unsandboxed?: boolean;
  /** Lets a repeated approve-and-start through to the gateway, which knows it by its key. */
  idempotencyKey?: string;
}

/** Binds a person's approval to one version's hash. */
export async function approvePlan(
  context: Context,
  { id, version, unsandboxed = false, idempotencyKey }: Approval,
): Promise<PlanArtifact> {
  const { committer, clock, principal } = context;
  const sandbox = await context.sandbox.status();
  return committer.commit(
    async (tx) => {
      const plan = await loadPlan(tx, principal, id);
      if (plan.status === "executed" && idempotencyKey !== undefined) return plan;
      requireOpen(plan);
      const latest = latestVersion(plan);
      if (version !== undefined && version !== latest.version) {
        throw new ReeveError(
          "conflict",
          `Version ${version} of ${id} is stale: the plan is at version ${latest.version}. Review that one.`,
        );
      }
      const needed = await approversNeeded(tx, plan);
      const enough = plan.approvals.length >= needed;
      if (plan.approval && enough && (plan.approval.unsandboxed || !unsandboxed)) return plan;
      const own = plan.approvals.find(({ by }) => by === principal.id);
      if (own && !plan.approval && !enough && (own.unsandboxed || !unsandboxed || sandbox.available)) return plan;
      requireConsent(latest.plan, sandbox, unsandboxed);
      const approval = {
        version: latest.version,
        hash: latest.hash,
        by: principal.id,
        unsandboxed: unsandboxed && !sandbox.available,
        needed: needed > 1 ? needed : undefined,
      };
      return recordPlanEvents(tx, id, plan, [{ type: "plan:approve", ...approval }], clock.now());
    },
    { flush: true },
  );
}

export function discardPlan({ committer, clock, principal }: Context, id: string): Promise<PlanArtifact> {
  return committer.commit(
    async (tx) => {
      const plan = await loadPlan(tx, principal, id);
      requireOpen(plan);
      return recordPlanEvents(tx, id, plan, [{ type: "plan:discard", by: principal.id }], clock.now());
    },
    { flush: true },
  );
}
