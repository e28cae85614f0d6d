import { compilePlan } from "../agents/planner/compile-plan.ts";
import { present } from "../domain/errors.ts";
import { InvalidInput } from "../domain/parse.ts";
import type { Plan, PlanDraft } from "../domain/plan.ts";
import type { Principal } from "../domain/request.ts";
import type { Label } from "../domain/trust.ts";
import type { PlanSummary } from "../domain/views.ts";
import { loadRun } from "../engine/journal.ts";
import { usableAgents } from "./agents/usable.ts";
import type { Services } from "./context.ts";
import { addVersion, summarizePlan } from "./plan-store.ts";
import type { Project } from "./project.ts";
import { projectOfRun, toolboxFor } from "./toolbox.ts";

/** Validates a plan against the project's own tools and settings. */
export async function compileFor(
  services: Services,
  draft: PlanDraft,
  project: Project,
  { principal, agent }: { principal: Principal; agent?: string },
): Promise<Plan> {
  const { tools, problems } = await toolboxFor(services, project, principal.orgId);
  const { budget, setup } = project.settings;
  const agents = await usableAgents(services, {
    orgId: principal.orgId,
    projectId: project.id,
    principalId: principal.id,
  });
  try {
    return compilePlan(draft, { tools, agent, agents, budget, setup });
  } catch (error) {
    if (!(error instanceof InvalidInput) || problems.length === 0 || !error.message.includes("there is no tool"))
      throw error;
    throw new InvalidInput("The plan", [...problems.map((message) => ({ path: [], message })), ...error.problems]);
  }
}

/** What `submit_plan` does. An invalid plan throws, and the reason goes back to the model. */
export async function saveDraftOfRun(
  services: Services,
  runId: string,
  draft: PlanDraft,
  label: Label,
): Promise<Pick<PlanSummary, "id" | "version" | "summary">> {
  const { store, committer, clock } = services;
  const run = await loadRun(store.read, runId);
  const { request } = run;
  const { orgId, projectId, task, source, workItemId, agent, chat, feedback, principal, budget, basedOn } = request;
  const project = await projectOfRun(services, run);
  const plan = await compileFor(services, draft, { ...project, settings: { ...project.settings, budget } }, request);
  const origin = { orgId, projectId, task, source, workItemId, agent, basedOn, messageId: chat?.messageId };
  const added = { plan, label, feedback, createdBy: principal.id, sourceRunId: runId };
  const planId = present(request.planId, "the planning run's plan id");
  const saved = await committer.commit((tx) => addVersion(tx, planId, origin, added, clock.now()), { flush: true });
  const { id, version, summary } = summarizePlan(saved);
  return { id, version, summary };
}
