import type { Principal } from "./request.ts";

/** Whether something that belongs to a project, or with null to the whole org, exists for this person. */
export function canSee(
  principal: Principal,
  { orgId, projectId }: { orgId: string; projectId: string | null },
): boolean {
  return principal.orgId === orgId && (projectId === null || (principal.projectIds?.includes(projectId) ?? true));
}
