import { canSee } from "../../domain/access.ts";
import type { Actor, Automation } from "../../domain/automations.ts";
import { ReeveError } from "../../domain/errors.ts";
import { LOCAL_ORG, type Member, principalOf, proofOf } from "../../domain/identity.ts";
import type { Scope, StoreReads } from "../../domain/ports/store.ts";
import { type ActionScope, type Principal, SCOPES } from "../../domain/request.ts";

/** The automation's actor may no longer start it. */
export class RightsLost extends ReeveError {
  constructor(why: string) {
    super("denied", why);
  }
}

export function actorOf(principal: Principal): Actor {
  const { id, trust, scopes, onHost } = principal;
  const { credential } = proofOf(principal) ?? {};
  const token = credential?.kind === "token" && !scopes.includes("decide") ? credential.id : undefined;
  return { id, trust, scopes, onHost, token };
}

/** The person as they stand now, if they may still do this in the project. */
export async function currentRights(
  reads: StoreReads,
  id: string,
  where: Scope,
  scope: ActionScope,
): Promise<Principal | undefined> {
  const { orgId } = where;
  // A removed member keeps their row, so the only person with none is one at the machine.
  const atMachine: Member = { id, orgId, name: id, role: "owner", joinedAt: 0 };
  const member = (await reads.identity.member(orgId, id)) ?? (orgId === LOCAL_ORG ? atMachine : undefined);
  const principal = member && !member.removed ? principalOf(member, { scopes: SCOPES }) : undefined;
  return principal?.scopes.includes(scope) && canSee(principal, where) ? principal : undefined;
}

/** Whom a firing acts as: no more than the actor could do then, and no more than they can now. */
export async function actingPrincipal(reads: StoreReads, automation: Automation, now: number): Promise<Principal> {
  const { id, trust, scopes, onHost, token } = automation.actor;
  const current = await currentRights(reads, id, automation, "work");
  if (!current) throw new RightsLost(`It acts as ${id}, who can no longer work in this project.`);
  if (token !== undefined && ((await reads.identity.credential(automation.orgId, token))?.expiresAt ?? 0) <= now)
    throw new RightsLost(`It was made with an agent's token, ${token}, which has expired or was revoked.`);
  return {
    ...current,
    trust,
    scopes: current.scopes.filter((scope) => scopes.includes(scope)),
    onHost: onHost && current.onHost,
    projectIds: [automation.projectId],
  };
}

/** An agent manages only what it made itself, and not what its person did. */
export function requireManagesAutomation(principal: Principal, { id, actor }: Automation): void {
  if (principal.scopes.includes("admin")) return;
  const sameAgent = !actor.scopes.includes("decide") && actor.token === actorOf(principal).token;
  if (actor.id === principal.id && (principal.scopes.includes("decide") || sameAgent)) return;
  throw new ReeveError("denied", `${id} acts as ${actor.id}, so only that person or an admin can change it.`);
}
