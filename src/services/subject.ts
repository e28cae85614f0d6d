import { canSee } from "../domain/access.ts";
import type { WorkItem } from "../domain/items.ts";
import type { PlanArtifact } from "../domain/plan.ts";
import type { ExecutionRequest } from "../domain/request.ts";
import type { Services } from "./context.ts";
import { loadItemForRun } from "./items/runs.ts";
import { findProject, locationOf, noProject, type Project, resolveProject } from "./project.ts";

type Named = Pick<ExecutionRequest, "principal" | "orgId" | "projectId" | "workItemId" | "source">;

/** What a start or a plan is about. The source is the plan's or the request's, else the project's, else the working folder. */
export async function subjectOf(
  services: Services,
  named: Named,
  plan?: PlanArtifact,
): Promise<{ project: Project; item?: WorkItem }> {
  const { principal, orgId, workItemId } = named;
  const { read } = services.store;
  const item = workItemId === undefined ? undefined : await loadItemForRun(read, principal, workItemId);
  const wanted = plan?.projectId ?? item?.projectId ?? named.projectId;
  const stored = wanted === undefined ? undefined : await findProject(read, principal, wanted);
  const found = await resolveProject(
    services,
    plan ? locationOf(plan.source) : (named.source ?? stored?.source),
    orgId,
  );
  if (stored) return { project: { ...found, id: stored.id }, item };
  if ((wanted ?? found.id) !== found.id || !canSee(principal, { orgId, projectId: found.id })) throw noProject(wanted);
  return { project: found, item };
}
