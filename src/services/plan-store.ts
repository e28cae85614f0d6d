import { canSee } from "../domain/access.ts";
import { present, ReeveError } from "../domain/errors.ts";
import { fingerprint } from "../domain/json.ts";
import type { Plan, PlanArtifact, PlanEvent, PlanOrigin, PlanVersion } from "../domain/plan.ts";
import type { StoreReads, Transaction } from "../domain/ports/store.ts";
import type { Principal } from "../domain/request.ts";
import type { PlanSummary } from "../domain/views.ts";
import { appendTo, readStream } from "../engine/journal.ts";
import { notePlanDrafted } from "../engine/outbox.ts";

function evolvePlan(id: string, plan: PlanArtifact | undefined, event: PlanEvent, at: number): PlanArtifact {
  if (event.type === "plan:create") {
    const { type: _, ...origin } = event;
    return { ...origin, id, status: "draft", createdAt: at, versions: [], approvals: [] };
  }
  const before = present(plan, "the plan's first event");
  switch (event.type) {
    case "plan:draft": {
      const { type: _, content, ...version } = event;
      return {
        ...before,
        status: "draft",
        approval: undefined,
        approvals: [],
        versions: [...before.versions, { ...version, plan: content, createdAt: at }],
      };
    }
    case "plan:approve": {
      const { type: _, needed = 1, ...given } = event;
      const approvals = [...before.approvals.filter(({ by }) => by !== given.by), { ...given, at }];
      if (approvals.length < needed) return { ...before, status: "draft", approval: undefined, approvals };
      // Consent to go without a sandbox takes as many people as the approval does.
      const unsandboxed = approvals.filter((each) => each.unsandboxed).length >= needed;
      const approvers = approvals.length > 1 ? { approvers: approvals.map(({ by }) => by) } : {};
      return { ...before, status: "approved", approvals, approval: { ...given, ...approvers, unsandboxed, at } };
    }
    case "plan:discard":
      return { ...before, status: "discarded" };
    case "plan:execute":
      return { ...before, status: "executed", runId: event.runId };
  }
}

export async function findPlan(reads: StoreReads, orgId: string, id: string): Promise<PlanArtifact | undefined> {
  let plan: PlanArtifact | undefined;
  if (!id.startsWith("plan_")) return undefined;
  for await (const page of readStream<PlanEvent>(reads, id)) {
    for (const { event, at } of page) plan = evolvePlan(id, plan, event, at);
  }
  return plan?.orgId === orgId ? plan : undefined;
}

export async function loadPlan(reads: StoreReads, principal: Principal, id: string): Promise<PlanArtifact> {
  const plan = await findPlan(reads, principal.orgId, id);
  if (!plan || !canSee(principal, plan)) throw new ReeveError("not_found", `There is no plan "${id}".`);
  return plan;
}

export function latestVersion({ versions }: PlanArtifact): PlanVersion {
  return present(versions.at(-1), "the plan's first version");
}

/** Refuses a plan that can no longer be revised, approved or discarded. */
export function requireOpen({ id, status, runId }: PlanArtifact): void {
  if (status === "discarded") throw new ReeveError("conflict", `Plan ${id} was discarded.`);
  if (status === "executed")
    throw new ReeveError("conflict", `Plan ${id} has already been executed, by ${runId}.`, { runId });
}

export function summarizePlan(plan: PlanArtifact): PlanSummary {
  const { id, status, orgId, projectId, workItemId, createdAt } = plan;
  const { version, plan: content } = latestVersion(plan);
  return { id, status, version, summary: content.summary, orgId, projectId, workItemId, createdAt };
}

export async function recordPlanEvents(
  tx: Transaction,
  id: string,
  before: PlanArtifact | undefined,
  events: readonly [PlanEvent, ...PlanEvent[]],
  at: number,
): Promise<PlanArtifact> {
  const plan = present(
    events.reduce((state: PlanArtifact | undefined, event) => evolvePlan(id, state, event, at), before),
    "the plan",
  );
  await appendTo(
    tx,
    id,
    plan,
    events.map((event) => ({ at, event })),
  );
  await tx.savePlan(summarizePlan(plan));
  return plan;
}

export interface NewVersion extends Pick<PlanVersion, "createdBy" | "label" | "sourceRunId" | "feedback"> {
  plan: Plan;
}

/** Adds a version, making the plan if it is new. Whatever was approved before no longer is. */
export async function addVersion(
  tx: Transaction,
  id: string,
  origin: PlanOrigin,
  added: NewVersion,
  at: number,
): Promise<PlanArtifact> {
  const before = await findPlan(tx, origin.orgId, id);
  if (added.sourceRunId && before?.versions.some(({ sourceRunId }) => sourceRunId === added.sourceRunId)) return before;
  if (before) requireOpen(before);
  const { plan: content, ...facts } = added;
  const version = (before?.versions.length ?? 0) + 1;
  const draft: PlanEvent = { type: "plan:draft", version, hash: fingerprint(content), ...facts, content };
  const plan = await recordPlanEvents(
    tx,
    id,
    before,
    before ? [draft] : [{ type: "plan:create", ...origin }, draft],
    at,
  );
  await notePlanDrafted(tx, summarizePlan(plan), at);
  return plan;
}
