import { ReeveError } from "./errors.ts";
import { LOCAL_ORG, ROLE_SCOPES } from "./identity.ts";
import type { ActionScope, Principal } from "./request.ts";

/** Whether something that belongs to a project, or with null to the whole org, exists for this person. */
export function canSee(
  principal: Principal,
  { orgId, projectId }: { orgId: string; projectId: string | null },
): boolean {
  return principal.orgId === orgId && (projectId === null || (principal.projectIds?.includes(projectId) ?? true));
}

export function requireScope({ role, scopes }: Principal, scope: ActionScope, action: string): void {
  if (scopes.includes(scope)) return;
  if (scopes.length === 0)
    throw new ReeveError("denied", "That is a one-time code. `reeve invites accept` turns it into a token.");
  const lacking = ROLE_SCOPES[role].includes(scope) ? "this token or connection" : `the role ${role}`;
  throw new ReeveError("denied", `${action} needs the scope "${scope}", which ${lacking} does not have.`);
}

export function requireOnHost({ onHost }: Principal, what: string): void {
  if (!onHost) throw new ReeveError("denied", `${what} reaches the server's own machine, so it is for its owner only.`);
}

export function requireHostOrg({ orgId }: Principal, what: string): void {
  if (orgId !== LOCAL_ORG) throw new ReeveError("denied", `${what} belong to the server's own org.`);
}

/** Only what every parser reads alike: no user, port, escape or number for a host. */
const PLAIN_HTTPS = /^https:\/\/((?:[a-z0-9][a-z0-9-]*\.)+[a-z][a-z0-9-]+)\/[\w.~%+/-]*$/i;
const PRIVATE_NAME = /\.(localhost|localdomain|local|internal|intranet|private|corp|home|lan|arpa|svc)$/i;

/** Over ssh the server would use its own keys, and a private address is a way into its network. */
export function requireUrlAllowed({ onHost }: Principal, url: string): void {
  const [, host] = PLAIN_HTTPS.exec(url) ?? [];
  if (onHost || (host !== undefined && !PRIVATE_NAME.test(host))) return;
  throw new ReeveError(
    "denied",
    "Give an https URL with a public host name and no port. Only the server's owner can use any other.",
  );
}
