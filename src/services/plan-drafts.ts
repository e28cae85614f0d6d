import { compilePlan } from "../agents/planner/compile-plan.ts";
import { present } from "../domain/errors.ts";
import type { Plan, PlanDraft } from "../domain/plan.ts";
import type { Settings } from "../domain/settings.ts";
import type { Label } from "../domain/trust.ts";
import type { PlanSummary } from "../domain/views.ts";
import { loadRun } from "../engine/journal.ts";
import { DEFAULT_AGENT } from "../knowledge/profiles.ts";
import type { Services } from "./context.ts";
import { addVersion, summarizePlan } from "./plan-store.ts";
import { settingsFor } from "./project.ts";

export function compileFor(
  { tools }: Services,
  draft: PlanDraft,
  { budget, setup }: Settings,
  agent = DEFAULT_AGENT,
): Plan {
  return compilePlan(draft, { tools, agent, budget, setup });
}

/** What `submit_plan` does. An invalid plan throws, and the reason goes back to the model. */
export async function saveDraftOfRun(
  services: Services,
  runId: string,
  draft: PlanDraft,
  label: Label,
): Promise<Pick<PlanSummary, "id" | "version" | "summary">> {
  const { store, committer, clock } = services;
  const { request } = await loadRun(store.read, runId);
  const { orgId, projectId, task, source, workItemId, agent, chat, feedback, principal, budget } = request;
  const plan = compileFor(services, draft, { ...(await settingsFor(services, source)), budget }, agent);
  const origin = { orgId, projectId, task, source, workItemId, agent, messageId: chat?.messageId };
  const added = { plan, label, feedback, createdBy: principal.id, sourceRunId: runId };
  const planId = present(request.planId, "the planning run's plan id");
  const saved = await committer.commit((tx) => addVersion(tx, planId, origin, added, clock.now()), { flush: true });
  const { id, version, summary } = summarizePlan(saved);
  return { id, version, summary };
}
