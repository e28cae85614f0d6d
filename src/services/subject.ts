import { canSee, requireOnHost } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import type { WorkItem } from "../domain/items.ts";
import type { PlanArtifact } from "../domain/plan.ts";
import type { ExecutionRequest } from "../domain/request.ts";
import type { Services } from "./context.ts";
import { approversNeeded } from "./identity/approvers.ts";
import { loadItemForRun } from "./items/runs.ts";
import {
  findProject,
  locationOf,
  noProject,
  openStored,
  type Project,
  resolveProject,
  storedProject,
} from "./project.ts";

type Named = Pick<ExecutionRequest, "principal" | "orgId" | "projectId" | "workItemId" | "source" | "approval">;

/** A project may have come to need two people since one person approved. */
async function requireEnoughApprovers({ store }: Services, plan: PlanArtifact): Promise<void> {
  if (plan.approvals.length >= (await approversNeeded(store.read, plan))) return;
  throw new ReeveError("waiting", `Plan ${plan.id} needs a second person's approval before it can start.`);
}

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
  if (plan && named.approval && !named.approval.standing) await requireEnoughApprovers(services, plan);
  // The owner who started the server here would get its folder by default, and so does their agent.
  const ownersDefault =
    principal.role === "owner" && orgId === services.localPrincipal.orgId && wanted === undefined && !named.source;
  if (!plan && !principal.onHost && !ownersDefault) {
    const asker = { ...services, principal };
    const project = await openStored(asker, await storedProject(asker, wanted));
    const { location, ref } = locationOf(project.source);
    if (named.source && (named.source.location !== location || named.source.ref !== ref))
      requireOnHost(principal, "A source other than the project's");
    return { project, item };
  }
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
