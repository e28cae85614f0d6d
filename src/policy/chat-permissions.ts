import { canSee } from "../domain/access.ts";
import type { Conversation, ConversationKind } from "../domain/chat.ts";
import type { ActionScope, Principal } from "../domain/request.ts";

type ChatPermission = "read" | "manage" | "execute" | "attach" | "share" | "publish";

/** What must hold for an action, beside the person's own scope. */
type Need = "conversation" | "project" | "agent";

const IN_PROJECT: readonly Need[] = ["conversation", "project"];
const SHARED: Record<ChatPermission, readonly Need[]> = {
  read: IN_PROJECT,
  manage: IN_PROJECT,
  execute: IN_PROJECT,
  attach: IN_PROJECT,
  share: IN_PROJECT,
  publish: IN_PROJECT,
};

/** A permission that a kind of conversation does not list is never given there. */
const MATRIX: Record<ConversationKind, Partial<Record<ChatPermission, readonly Need[]>>> = {
  global: { read: ["conversation"], manage: ["conversation"], execute: IN_PROJECT, attach: IN_PROJECT },
  project: SHARED,
  group: { ...SHARED, execute: [...IN_PROJECT, "agent"] },
  work_item: SHARED,
  run: SHARED,
};

export interface ChatAttempt {
  permission: ChatPermission;
  /** The scope of the action that would be dispatched. */
  scope: ActionScope;
  /** The project that it touches, or null for the whole org. */
  projectId: string | null;
  /** Who would do the work. Undefined stands for an agent that routing would choose. */
  agents?: readonly (string | undefined)[];
}

/** Only its members read it, and not everyone who sees its project. */
export function isPrivate({ kind }: Conversation): boolean {
  return kind === "global" || kind === "group";
}

export function canRead(principal: Principal, conversation: Conversation): boolean {
  return canSee(principal, conversation) && (!isPrivate(conversation) || conversation.members.includes(principal.id));
}

/** The person, seeing only what every reader of the conversation can. */
export function audienceOf(principal: Principal, { projectId }: Conversation): Principal {
  return projectId === null ? principal : { ...principal, projectIds: [projectId] };
}

/** Why the permission matrix refuses an attempt, or undefined if it does not. Policy has its say afterwards. */
export function chatRefusal(
  principal: Principal,
  conversation: Conversation,
  attempt: ChatAttempt,
): string | undefined {
  const { permission, scope, projectId, agents = [undefined] } = attempt;
  const needs = MATRIX[conversation.kind][permission];
  if (!needs) return `Global chat cannot ${permission}. Ask in a project's conversation.`;
  if (!canRead(principal, conversation)) return "You are not in this conversation.";
  if (!principal.scopes.includes(scope)) return `That needs the ${scope} scope, which you do not have.`;
  if (needs.includes("project") && (projectId ?? conversation.projectId) === null) return "That needs a project.";
  if (!canSee(audienceOf(principal, conversation), { orgId: conversation.orgId, projectId }))
    return "That is outside the projects of this conversation.";
  if (needs.includes("agent") && !agents.every((agent) => agent !== undefined && conversation.agents.includes(agent))) {
    const own = conversation.agents.join(", ") || "none yet";
    return `A group sets only its own agents to work, and this one has ${own}. \`reeve chat join\` adds one.`;
  }
  return undefined;
}
