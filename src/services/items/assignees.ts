import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { Assignee } from "../../domain/items.ts";
import type { StoreReads } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import { type AgentUser, nearestFirst, withBuiltIns } from "../agents/usable.ts";

const FORMS = "agent:NAME, person:NAME, me or none";

export const assigneeInput = z
  .string()
  .trim()
  .regex(/^(me|none|(agent|person):\S.{0,199})$/, `must be ${FORMS}`)
  .optional()
  .describe(FORMS);

export function parseAssignee(text: string, principal: Principal): Assignee | undefined {
  if (text === "none") return undefined;
  if (text === "me") return { kind: "person", name: principal.id };
  return { kind: text.startsWith("agent:") ? "agent" : "person", name: text.slice(text.indexOf(":") + 1) };
}

export async function assignableAgents({ agents }: StoreReads, user: AgentUser): Promise<string[]> {
  return withBuiltIns(nearestFirst(await agents.published(user), user)).map(({ name }) => name);
}

export async function resolveAssignee(
  reads: StoreReads,
  principal: Principal,
  projectId: string,
  text: string,
): Promise<Assignee | undefined> {
  const assignee = parseAssignee(text, principal);
  if (assignee?.kind !== "agent") return assignee;
  const agents = await assignableAgents(reads, { orgId: principal.orgId, projectId, principalId: principal.id });
  if (agents.includes(assignee.name)) return assignee;
  throw new ReeveError("invalid", `There is no agent "${assignee.name}". The agents are ${agents.join(", ")}.`);
}
