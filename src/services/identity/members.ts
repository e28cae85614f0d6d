import { ReeveError } from "../../domain/errors.ts";
import { LOCAL_ORG, type Member, mayManage, runsTheOrg } from "../../domain/identity.ts";
import type { StoreReads } from "../../domain/ports/store.ts";
import type { MemberRole, Principal } from "../../domain/request.ts";
import type { Context } from "../context.ts";
import { findProject, noProject } from "../project.ts";
import { type Change, changeTeam, ensureHost, retire, saveMember } from "./records.ts";

export interface MemberView extends Pick<Member, "id" | "name" | "role" | "joinedAt"> {
  /** Null for someone who sees every project. */
  projectIds: readonly string[] | null;
}

/** A change by the caller. The person at the machine becomes a member with their first. */
export function changeAs<T>(context: Context, work: (change: Change) => Promise<T>): Promise<T> {
  const { principal, localPrincipal } = context;
  return changeTeam(context, principal.id, async (change) => {
    if (principal.orgId === LOCAL_ORG) await ensureHost(change, localPrincipal.id);
    return work(change);
  });
}

export async function requireMember({ identity }: StoreReads, orgId: string, id: string): Promise<Member> {
  const member = await identity.member(orgId, id);
  if (member && !member.removed) return member;
  throw new ReeveError("not_found", `There is no member "${id}". \`reeve members list\` shows them.`);
}

export function requireManages({ role }: Principal, managed: MemberRole): void {
  if (!mayManage(role, managed)) throw new ReeveError("denied", "Only an owner can make, change or remove an owner.");
}

export async function projectIdsOf(reads: StoreReads, principal: Principal, named: string[]): Promise<string[]> {
  const ids = new Set<string>();
  for (const each of named) {
    const project = await findProject(reads, principal, each);
    if (!project) throw noProject(each);
    ids.add(project.id);
  }
  return [...ids];
}

export function requireLimitable(role: MemberRole): void {
  if (runsTheOrg(role)) throw new ReeveError("invalid", `An ${role} sees every project, and cannot be kept to a few.`);
}

function viewOf(viewer: Principal, { id, name, role, joinedAt, projectIds }: Member): MemberView {
  const shared = runsTheOrg(role) ? undefined : projectIds;
  const visible = shared?.filter((each) => viewer.projectIds?.includes(each) ?? true);
  return { id, name, role, joinedAt, projectIds: visible ?? null };
}

export async function listMembers({ store, principal }: Context, limit: number): Promise<MemberView[]> {
  return (await store.read.identity.members(principal.orgId, limit)).map((member) => viewOf(principal, member));
}

async function requireAnotherOwner(context: Context, { identity }: StoreReads, { id, orgId }: Member): Promise<void> {
  if ((await identity.owners(orgId)).length === 1)
    throw new ReeveError("conflict", `${id} is the last owner. Make someone else an owner first.`);
  if (orgId === LOCAL_ORG && id === context.localPrincipal.id)
    throw new ReeveError("conflict", `${id} is the account that Reeve runs as, and so always an owner.`);
}

function changeMember(
  context: Context,
  id: string,
  edit: (before: Member, change: Change) => Promise<Member>,
): Promise<MemberView> {
  const { principal } = context;
  return changeAs(context, async (change) => {
    const before = await requireMember(change.tx, principal.orgId, id);
    requireManages(principal, before.role);
    const after = await edit(before, change);
    requireManages(principal, after.role);
    if (before.role === "owner" && (after.removed || after.role !== "owner"))
      await requireAnotherOwner(context, change.tx, before);
    if (after !== before) await saveMember(change, after, after.removed ? "remove" : "update");
    return viewOf(principal, after);
  });
}

export interface MemberChange {
  id: string;
  role?: MemberRole;
  projects?: string[];
  allProjects?: boolean;
}

export function updateMember(context: Context, { id, role, projects, allProjects }: MemberChange): Promise<MemberView> {
  if (projects && allProjects) throw new ReeveError("invalid", "Give projects or allProjects, not both.");
  if (!role && !projects && !allProjects)
    throw new ReeveError("invalid", "Say what to change: role, projects or allProjects.");
  return changeMember(context, id, async (before, { tx }) => {
    if (projects) requireLimitable(role ?? before.role);
    const kept = allProjects ? undefined : before.projectIds;
    const projectIds = projects ? await projectIdsOf(tx, context.principal, projects) : kept;
    return { ...before, role: role ?? before.role, projectIds };
  });
}

export function removeMember(context: Context, id: string): Promise<MemberView> {
  return changeMember(context, id, async (member, change) => {
    for (const held of await change.tx.identity.credentials({ orgId: member.orgId, member: id, liveAt: change.at }))
      await retire(change, held, "revoke");
    return { ...member, removed: true };
  });
}

export function shareProject(context: Context, id: string, project: string, shared: boolean): Promise<MemberView> {
  return changeMember(context, id, async (member, { tx }) => {
    const named = await projectIdsOf(tx, context.principal, [project]);
    if (!shared) requireLimitable(member.role);
    if (member.projectIds && !runsTheOrg(member.role)) {
      const others = member.projectIds.filter((each) => !named.includes(each));
      return { ...member, projectIds: shared ? [...others, ...named] : others };
    }
    if (shared) return member;
    const fix = `reeve members update ${id} --projects PROJECT`;
    throw new ReeveError("conflict", `${id} sees every project. \`${fix}\` keeps them to those that you name.`);
  });
}
