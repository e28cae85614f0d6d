import { canSee } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import { handleOf, type Member, NO_LIMITS, principalOf } from "../../domain/identity.ts";
import type { Context } from "../context.ts";

/** By id or by name. */
export async function memberNamed({ store, principal: { orgId } }: Context, name: string): Promise<Member> {
  const { identity } = store.read;
  const member = (await identity.member(orgId, name)) ?? (await identity.member(orgId, handleOf(name)));
  if (member && !member.removed) return member;
  throw new ReeveError("not_found", `There is nobody called "${name}". \`reeve members list\` shows the people.`);
}

/** The ids of people who can see the project. */
export function peopleNamed(context: Context, projectId: string, names: readonly string[]): Promise<string[]> {
  const { id, orgId } = context.principal;
  return Promise.all(
    names.map(async (name) => {
      if (name === id) return id;
      const member = await memberNamed(context, name);
      if (canSee(principalOf(member, NO_LIMITS), { orgId, projectId })) return member.id;
      throw new ReeveError("invalid", `${member.id} cannot see this project. Share it with them first.`);
    }),
  );
}
